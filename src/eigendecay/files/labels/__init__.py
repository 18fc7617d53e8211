"""Labels: their values, their files, and which row each belongs to."""
