"""Keeps the threads of histories in the records, and erases them."""
