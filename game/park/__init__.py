"""Kiko and Kay: a dog, a cat and a park full of robots. Designed by Kshitiz Rimal."""
