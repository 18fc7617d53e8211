"""Which column holds the features, the labels and the ids."""
