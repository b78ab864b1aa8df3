"""Runs transformer layers in 8 bits, for Parakeet and Whisper."""
