"""Cards, recipes and hyperparameters. Importing them loads neither PyTorch nor Numba."""
