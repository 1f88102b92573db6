"""The changes as an Atom feed."""

from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, tostring

from fastapi import APIRouter, Request, Response

from scrapers.facts import Witness
from scrapers.text.phrasing import clip
from service.answers.changes import list_changes
from service.text.printable import printable
from service.text.wording import counterpart_line, worded
from service.web.api import refusals
from service.web.dependencies import FilteredForPeople, Installed, Limit
from storage import times
from storage.history.feed_ids import feed_ids, urn
from storage.history.log import Entry
from storage.history.versions import History

router = APIRouter()

_MAX_TITLE = 240


class AtomResponse(Response):
    media_type = "application/atom+xml"


@router.get("/feed.atom", response_class=AtomResponse, responses=refusals(400))
def feed(request: Request, installation: Installed, wanted: FilteredForPeople, limit: Limit = 50) -> Response:
    """The changes as a feed. Unless told otherwise, it leaves out `info`, and goes on to the end of an update."""
    # A reader that asks for a span of time is not a subscriber.
    wanted = replace(wanted, only_news=not (wanted.since or wanted.until or "limit" in request.query_params))
    with installation.history() as store:
        answer = list_changes(store, wanted, limit)
        if answer.next_offset and "limit" not in request.query_params:
            answer = list_changes(store, replace(wanted, since=answer.changes[-1].seen_at))
        ids = feed_ids(store.connection, store.page, answer.changes)
        points = {(change.version_id, change.release): change for change in answer.changes}
        links = {point: _comparison(store, change) for point, change in points.items()}
    address, query = installation.page.address, f"?{request.url.query}" if request.url.query else ""
    # Relative links resolve against the feed's own address, so they are right under any proxy.
    base = installation.settings.public_url or "."

    root = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    updated = answer.changes[0].seen_at if answer.changes else answer.basis.last_read_at or times.now()
    title = "Changes to the rules for Claude Code subagents"
    _add(root, id=urn(address, query), title=title, subtitle=answer.basis.describe(), updated=times.iso(updated))
    _add(SubElement(root, "author"), name="ruledrift")
    SubElement(root, "link", rel="self", href=printable(f"{base}/feed.atom{query}"))
    SubElement(root, "link", rel="alternate", href=printable(f"{base}/changes{query}"))
    for change in answer.changes:
        entry = SubElement(root, "entry")
        heading = f"{change.severity.capitalize()}: {clip(change.summary, _MAX_TITLE)} ({worded(change).source})"
        _add(entry, id=ids[change.id], title=heading, updated=times.iso(change.seen_at), content=_content(change))
        SubElement(entry, "link", rel="alternate", href=f"{base}/{links[change.version_id, change.release]}")
        SubElement(entry, "category", term=change.severity)
        SubElement(entry, "category", term=change.witness)
    return AtomResponse(tostring(root, "utf-8", xml_declaration=True))


def _comparison(store: History, entry: Entry) -> str:
    """Return the link to an entry's comparison, by points that mean the same in every database."""
    new = store.get(entry.version_id) if entry.version_id else None
    if new is None:
        return f"compare?to=v{entry.release}"
    return f"compare?from={times.iso((store.before(new) or new).seen_at)}&to={times.iso(new.seen_at)}"


def _content(change: Entry) -> str:
    words = worded(change)
    is_cut = len(change.summary) > _MAX_TITLE and change.witness is not Witness.PAGE
    whole = [change.summary] if is_cut else []
    lines = [*whole, *words.lines(), *map(counterpart_line, change.same_as), f"Source: {words.source}.", words.url]
    return "\n".join(filter(None, lines))


def _add(parent: Element, **children: str) -> None:
    for tag, text in children.items():
        SubElement(parent, tag).text = printable(text, keep_lines=True)
