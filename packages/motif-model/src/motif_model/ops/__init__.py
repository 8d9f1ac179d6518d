"""The operators. Each has a folder with its reference and its kernels."""
