"""Viterbi token passing and its lattices. Knows no audio and no model."""
