"""OpenAI's Whisper, used only to score the ways of writing words that are already known."""

COMMON_TOKENS = 8192
"""The vocabulary is in order of frequency."""
