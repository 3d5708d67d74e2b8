"""Reports on the desk's work, from the records: figures, a page and a CSV."""
