"""NVIDIA's Parakeet CTC conformer, converted to an int8 graph and streamed."""
