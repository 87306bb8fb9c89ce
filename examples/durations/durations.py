"""Durations as people write them: `1h30m`."""

UNITS = {"h": 3600, "m": 60, "s": 1}


def write(seconds: int) -> str:
    """Writes a number of seconds in the largest units that fit."""
    text = ""
    for letter, size in UNITS.items():
        amount, seconds = divmod(seconds, size)
        if amount:
            text += f"{amount}{letter}"
    return text or "0s"
