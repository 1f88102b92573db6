"""The page's words, cut down to what a reader needs."""

from collections.abc import Sequence


def quote_naming(quote: str, names: Sequence[str]) -> str:
    """Put a quote on one line. Of a long list, keep only the lead-in and the items with these names."""
    lead, *items = quote.split("\n")
    wanted = [name.replace("_", " ").lower() for name in names[:50] if name]
    telling = [item for item in items if any(name in item[:60].replace("_", " ").lower() for name in wanted)]
    if telling and len(quote) > 200:
        return " … ".join([lead, *telling])
    return f"{lead} {'; '.join(items)}".strip()
