"""Running a study's measurements once each, here or on a cluster."""
