"""Training: from scratch, from a model, or on several graphs at once."""
