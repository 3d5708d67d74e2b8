"""Rules in plain words with which staff steer the model."""
