"""Training, embedding and the reference studies. Importing this package loads no torch."""
