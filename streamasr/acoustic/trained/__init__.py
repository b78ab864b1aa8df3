"""Models from `streamasr train`."""
