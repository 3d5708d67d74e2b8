"""Answers stored questions and records the answers, for chat and HTTP."""
