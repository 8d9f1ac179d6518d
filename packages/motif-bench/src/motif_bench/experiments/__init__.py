"""The paper's experiments, and the store of their runs."""
