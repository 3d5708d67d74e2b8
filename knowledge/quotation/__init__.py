"""Picks the docs' own words that answer a question, and the sections for a model to read."""
