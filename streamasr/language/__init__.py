"""Words, compiled for the search."""
