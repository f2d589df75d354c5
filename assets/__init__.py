"""Fonts, sprites, levels and shipped agents. See `game.runtime.paths.get_asset_path`."""
