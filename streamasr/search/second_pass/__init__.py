"""Searches that run again over what the Viterbi pass reached."""
