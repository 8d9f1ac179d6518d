"""Tables, pictures and files, for all three packages."""
