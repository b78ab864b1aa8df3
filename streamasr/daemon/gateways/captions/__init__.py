"""The captions page, and the feed that it reads."""
