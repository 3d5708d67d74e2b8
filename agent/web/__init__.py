"""Searches the web when the docs fall short."""
