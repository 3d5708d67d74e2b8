"""The rules that a reply must pass. All of it is code: no model judges another."""
