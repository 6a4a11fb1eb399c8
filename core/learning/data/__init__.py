"""From a table to training examples and their folds, or to the inputs of a saved model."""
