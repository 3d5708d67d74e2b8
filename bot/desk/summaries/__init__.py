"""A hand-off's summary and suggested reply: the model writes them, and staff send the reply."""
