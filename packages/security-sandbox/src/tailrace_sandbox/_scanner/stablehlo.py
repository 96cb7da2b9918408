"""Judges the StableHLO program in an XlaCallModule."""


def risk_of(module: bytes) -> str | None:
    """Why a module is refused, or None if it is pure."""
    return "carries a StableHLO program that the scanner cannot read"
