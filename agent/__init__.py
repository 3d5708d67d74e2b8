"""Question and thread in, verified answer out."""
