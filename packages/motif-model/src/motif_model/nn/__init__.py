"""The modules, which are the one definition of the model."""
