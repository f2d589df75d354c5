"""The interfaces that all games share: specs, options, simulations, players and matches."""
