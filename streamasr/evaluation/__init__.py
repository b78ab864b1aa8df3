"""Scoring the recognizer against transcripts."""
