"""Paths as users type them."""

import os
from pathlib import Path


def user_path(name: str) -> Path:
    """A leading ~ or ~user is a home folder. As in a shell, one that names no user is part of the file's name."""
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises for those)
