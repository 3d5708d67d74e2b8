"""Discord's events in, the desk's replies out."""
