"""What a support desk does, on any platform."""
