"""Text from files and networks, on its way to a terminal."""


def printable(text: str) -> str:
    """Labels and column names come from files, and must not steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
