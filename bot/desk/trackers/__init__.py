"""Issue trackers, a file for each."""
