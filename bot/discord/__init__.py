"""The Discord adapter: hands Discord's events to the desk, and posts its replies."""
