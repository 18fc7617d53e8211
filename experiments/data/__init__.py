"""Images from published sets, folders and arrays."""
