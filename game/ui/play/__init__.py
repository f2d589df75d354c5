"""The parts that game scenes share: board display, keyboard input and ratings."""
