"""The tools that the model may call. None changes anything: an action is only proposed."""
