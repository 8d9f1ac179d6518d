"""Motifs: their notation, their names, and the maps between them."""
