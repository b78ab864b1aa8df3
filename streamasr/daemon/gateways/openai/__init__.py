"""OpenAI's API for transcription, under /v1 on the web port."""
