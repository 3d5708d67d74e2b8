"""Where pages come from: a folder, or a git repository."""
