"""From stored runs to tables and charts."""
