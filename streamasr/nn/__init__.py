"""Runs Parakeet's layers in 8 bits."""
