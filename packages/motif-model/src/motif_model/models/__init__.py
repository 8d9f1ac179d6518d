"""The whole model, its configuration, and its files."""
