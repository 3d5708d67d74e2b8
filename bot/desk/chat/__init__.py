"""The types and functions that a platform's adapter shares with the desk."""
