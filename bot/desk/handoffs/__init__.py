"""Hand-offs: passing a conversation to a person."""
