"""Fitting in with the operating system: services, notifications, the screen lock and diagnosis."""
