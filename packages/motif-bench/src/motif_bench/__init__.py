"""The experiments of the MOTIF paper."""
