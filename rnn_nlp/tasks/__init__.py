"""The tasks. Each has a network, a recipe, a predictor and metrics."""
