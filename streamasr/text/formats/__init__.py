"""Subtitles, and other formats for timed words."""
