"""Real-time speech recognition."""
