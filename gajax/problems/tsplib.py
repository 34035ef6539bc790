"""TSPLIB files."""


def resembles(text: str) -> bool:
    """Whether the text has a TSPLIB header."""
    return "EDGE_WEIGHT_TYPE" in text[:10_000].upper()
