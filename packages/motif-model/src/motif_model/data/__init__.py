"""The forms in which graphs and links are given, and hiding facts from a model."""
