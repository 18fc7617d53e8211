"""What several studies' figures have in common."""
