"""What the records say of the desk's work: figures, a page and a CSV."""
