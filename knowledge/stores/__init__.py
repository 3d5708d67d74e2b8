"""Where an index lives: Qdrant in this process, or on a server."""
