"""The one exception that users are meant to see."""


class StreamasrError(Exception):
    """A fault that the user can mend. The message names the cause."""
