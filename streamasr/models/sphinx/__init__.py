"""CMU Sphinx models. Only their files are used: features, scoring and search are ours."""
