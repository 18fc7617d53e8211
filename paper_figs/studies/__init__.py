"""Each study's figures, in a module of the study's name."""
