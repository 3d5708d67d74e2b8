"""Takes in messages, and stores each before it is acknowledged."""
