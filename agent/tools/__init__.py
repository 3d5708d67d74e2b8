"""What the model may call. Every tool only reads."""
