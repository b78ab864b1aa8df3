"""Tells who said each word, and gives every final one speaker."""
