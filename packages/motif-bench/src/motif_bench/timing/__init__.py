"""Timings, beside a baseline."""
