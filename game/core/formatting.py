"""Number formatting for messages and labels."""


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def replace_minus_sign(text: str) -> str:
    """Replace hyphens in `text` with U+2212, which is more legible on screen."""
    return text.replace("-", "−")


def format_optional_mean(mean: float | None) -> str:
    return "" if mean is None else f"{mean:,.1f}"
