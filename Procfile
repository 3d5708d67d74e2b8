web: env DESKHAND_HOST=0.0.0.0 deskhand serve
