"""Training jobs, the training loop and the Learner interface. Needs the `train` extra."""
