"""Names from the reader of release 1.0, over today's code."""

import codecs
from collections.abc import Callable, Iterator

from scrapers.reading._anchor import Anchor
from scrapers.reading._sets import SetOf, given
from scrapers.reading.claims import Claim, OneValue
from scrapers.reading.findings import Finding, Reader, Says
from scrapers.reading.grammar import NEVER
from scrapers.reading.members import Passage, passages
from scrapers.reading.sentences import Sentence
from scrapers.reading.words import has

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def marked_encoding(body: bytes) -> str | None:
    return next((encoding for mark, encoding in _MARKS.items() if body.startswith(mark)), None)


def is_utf8(body: bytes) -> bool:
    return body.decode(errors="ignore").encode() == body


class _Anywhere(Anchor):
    """Takes any text that has its cues, unless it has the expression in `words`."""

    def distance(self, sentence: Sentence, text: str) -> int:
        return 1000 * has(self.words, text)


def stated(*claims: Claim, cue: str, about: str = "", unless: str = NEVER, given: str = NEVER) -> Reader:
    read = OneValue(_Anywhere((about,), "", unless, given), *claims)
    return lambda sentences: read([sentence for sentence in sentences if has(cue, sentence.folded)])


def listed(
    kind: str, *, about: str, unless: str = NEVER, given: str = NEVER, verdict: Callable[[Passage], bool | None] = given
) -> Reader:
    anchor = _Anywhere((about,), "", unless, given)
    return SetOf(anchor, verdict, find=lambda sentence: passages(sentence, kind), in_parts=True)


def related_passages(sentences: list[Sentence], kind: str, about: str, unless: str) -> Iterator[tuple[Passage, bool]]:
    found = (passage for sentence in sentences if has(about, sentence.context) for passage in passages(sentence, kind))
    return ((passage, not has(about, passage.sentence.gist)) for passage in found if not has(unless, passage.frame))


def first_of(*readers: Reader) -> Reader:
    def read(sentences: list[Sentence]) -> Iterator[Finding]:
        for reader in readers:
            yield from (findings := list(reader(sentences)))
            if any(finding.says is not Says.MENTION for finding in findings):
                return

    return read
