"""Folder in, ranked passages out."""
