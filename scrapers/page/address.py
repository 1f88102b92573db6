"""The page's address."""

from urllib.parse import urlsplit, urlunsplit

DEFAULT_URL = "https://code.claude.com/docs/en/sub-agents.md"


def page_address(url: str) -> str:
    """Return the address that history is kept under: no `.md`, and nothing that could be a secret."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return urlunsplit((parts.scheme, host, parts.path.rstrip("/").removesuffix(".md"), "", ""))


def html_twin(url: str) -> str | None:
    """Return the HTML address of a `.md` address."""
    parts = urlsplit(url)
    return urlunsplit(parts._replace(path=parts.path.removesuffix(".md"))) if parts.path.endswith(".md") else None
