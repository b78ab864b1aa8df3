"""Features to per-frame scores."""
