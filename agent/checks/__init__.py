"""Checks a reply's literal facts against its sources. Meaning is left to the review."""
