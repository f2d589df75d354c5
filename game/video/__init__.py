"""Exports a replay as a WebM, MP4 or GIF file, without a display."""
