"""Jinja, and the filters that the templates use."""

import re
from difflib import SequenceMatcher
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from scrapers.facts import Witness
from scrapers.rules import FAMILIES, RULES
from scrapers.rules.rule import CONDITIONS, within
from scrapers.text.phrasing import clip, counted
from service.text import wording
from service.text.quoting import quote_naming
from service.web.timeline import link_point
from storage import times
from storage.changes import Change, Kind

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    # The address of the projects' page is a secret, and even a mistyped one may hold it.
    "Referrer-Policy": "no-referrer",
    # Or Back shows the results of one query under the form as it was filled in for the next.
    "Cache-Control": "no-store",
}


def render(request: Request, template: str, status: int = 200, **context: object) -> HTMLResponse:
    # Every link is relative, so the pages need not know the sub-path that a proxy serves them under.
    root = "../" * (request.scope["raw_path"].partition(b"?")[0].count(b"/") - 1) or "./"
    given = {name: value for name, value in request.query_params.items() if value and name != "offset"}
    kept = f"?{urlencode({'at': given['at']})}" if "at" in given and status == 200 else ""
    route = getattr(request.scope.get("route"), "name", "")
    shared = {"root": root, "status": status, "problems": (), "given": given, "kept": kept, "route": route}
    # The same, for a link that has a query already.
    shared["also_kept"] = kept.replace("?", "&")
    return HTMLResponse(_templates.get_template(template).render(shared | context), status, _HEADERS)


def _member_effect(change: Change, name: str) -> str:
    """Return `loss`, `gain` or `neutral` for a member. One that leaves a list of removed tools is no sure gain."""
    before, after = (within(value or [], [name]) for value in (change.before, change.after))
    if RULES[change.rule or ""].breaks(before, after):
        return "loss"
    return "gain" if name in change.added else "neutral"


def _with_code(text: str) -> Markup:
    parts = re.split(r"`([^`\n]+)`", text)
    return Markup("").join(Markup("<code>{}</code>").format(p) if i % 2 else escape(p) for i, p in enumerate(parts))


def _word_diff(before: str | None, after: str | None) -> Markup:
    old, new = ((text or "").replace("`", "").split() for text in (before, after))
    pieces = []
    for tag, i1, i2, j1, j2 in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        gone, come = " ".join(old[i1:i2]), " ".join(new[j1:j2])
        if tag == "equal":
            pieces.append(escape(come))
            continue
        if gone:
            pieces.append(Markup("<del>{}</del>").format(gone))
        if come:
            pieces.append(Markup("<ins>{}</ins>").format(come))
    return Markup(" ").join(pieces)


_templates = Environment(
    loader=PackageLoader("service.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {
    "RULES": RULES,
    "CONDITIONS": CONDITIONS,
    "FAMILIES": FAMILIES,
    "KEYS_BY_FAMILY": {family: [key for key in RULES if RULES[key].family == family] for family in FAMILIES},
    "KINDS": list(Kind),
    "WITNESSES": list(Witness),
    "link_point": link_point,
    "clip": clip,
    "quote_naming": quote_naming,
    "word_diff": _word_diff,
    "member_effect": _member_effect,
    "wording": wording,
    "counted": counted,
}
_templates.filters |= {
    "code": _with_code,
    "day": lambda moment: f"{moment.day} {moment:%b %Y}",
    "minute": times.to_minute,
    "is_date": lambda text: bool(re.fullmatch(r"(?:\d{4}-\d\d-\d\d)?", text)),
    # An imported export could name any address.
    "web_url": lambda url: url if url.startswith(("http://", "https://")) else "#",
}
