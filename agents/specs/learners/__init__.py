"""Each learner's hyperparameters, which menus read without importing the learner."""
