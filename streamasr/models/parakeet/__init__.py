"""NVIDIA's Parakeet CTC conformer, converted to 8 bits and streamed."""
