"""One study a file: see `eigendecay.experiments.study` for what each provides."""
