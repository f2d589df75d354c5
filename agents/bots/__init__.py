"""Users' bots, each of which runs in a subprocess."""
