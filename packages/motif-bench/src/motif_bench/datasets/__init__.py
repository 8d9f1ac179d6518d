"""The paper's data sets: their table, their files and their splits."""
