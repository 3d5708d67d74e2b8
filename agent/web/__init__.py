"""The web, for when the docs fall short."""
