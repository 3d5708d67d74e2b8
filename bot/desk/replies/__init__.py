"""Composes the bot's messages, stores them, and posts each once."""
