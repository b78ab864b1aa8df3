"""Fitting models to users' own data."""
