"""Sources of audio, and the ring buffer that they fill."""
