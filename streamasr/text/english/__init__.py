"""The rules of written English."""
