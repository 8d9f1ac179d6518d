"""The knowledge graph, its readers, and ways to split it."""
