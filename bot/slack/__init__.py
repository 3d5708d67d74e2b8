"""The Slack adapter: hands Slack's events to the desk, and posts its replies."""
