"""Bearing-fault diagnosis by the two systems of docs/bearing.md: `python -m examples.bearing`."""


class InputError(ValueError):
    """A fault in the user's files or options. The command line shows it without a traceback."""
