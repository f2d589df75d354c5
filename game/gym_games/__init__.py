"""Games that users add by naming a Gymnasium env: `gym:ID`, `gym:module:ID`, `gym:file.py:Name`."""
