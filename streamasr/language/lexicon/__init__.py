"""Pronunciations, and the search graphs that they make for a model of phones."""
