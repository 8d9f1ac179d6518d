"""Generated graphs and tasks."""
