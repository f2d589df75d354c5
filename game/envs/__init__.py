"""Gymnasium environments and simulations over compiled rules and third-party envs."""
