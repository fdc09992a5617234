"""Questions put to a finished model."""
