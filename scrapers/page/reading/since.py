"""The release from which the page says that a member of a set is one."""

from dataclasses import replace

from scrapers.facts import Fact
from scrapers.page.reading.sentences import Sentence
from scrapers.release_number import RELEASE_PATTERN
from scrapers.text.patterns import pattern, phrase

_RELEASE = rf"(?:claude code )?(?P<release>v{RELEASE_PATTERN})"
_ROW_NOTE = phrase(rf"^requires {_RELEASE} or later", "requires claude code v2.1.9 or later")
_NOT_YET = phrase(
    rf"^before {_RELEASE}, (?:[\w-]+ ){{1,4}}(?:(?:could|did) (?:not )?(?:use|get|keep|accept)|"
    r"kept) (?P<name>[\w-]+)\.$",
    "before v2.1.9, subagents could not use find.",
)


def with_releases(reading: Fact, sentences: list[Sentence]) -> Fact:
    """Return a set's fact with the release that its section names for each member."""
    if not isinstance(reading.value, list | dict):
        return reading
    names, sections = {name.lower(): name for name in reading.value}, {item.section for item in reading.evidence}
    since: dict[str, str] = {}
    for sentence in (sentence for sentence in sentences if sentence.section.title in sections):
        if note := pattern(_ROW_NOTE).match(sentence.folded) or pattern(_NOT_YET).match(sentence.folded):
            name = note.groupdict().get("name") or sentence.label.strip("`").lower().replace(" ", "_")
            if name in names:
                since[names[name]] = note["release"]
    return replace(reading, since=since)
