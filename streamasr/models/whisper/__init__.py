"""OpenAI's Whisper, used only to score the ways of writing words that are already known."""
