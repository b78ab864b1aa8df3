"""The ways in for clients' streams, one module for each protocol."""
