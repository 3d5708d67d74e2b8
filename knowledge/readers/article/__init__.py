"""Tells a web page's article from what stands around it."""
