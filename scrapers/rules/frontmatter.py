"""The fields of a subagent's definition."""

from collections.abc import Iterator
from itertools import dropwhile

from scrapers.reading import grammar
from scrapers.reading.findings import Finding, Says, all_of, mentions
from scrapers.reading.members import Member, Passage, entry_members, listed, passages
from scrapers.reading.sentences import Entry, Sentence
from scrapers.reading.words import fold, has, pattern
from scrapers.rules.rule import Rule, gains, loses

_FIELD = r"[a-z][A-Za-z0-9_-]*"
_IN_PLUGINS = (
    r"\bplugin(?:-\w+)? (?:sub)?agents?|\b(?:in|for|from|by) (?:an? )?plugins?\b(?!-| skills)|\bplugins? ignore"
)
_FIELD_COLUMN = r"^(?:frontmatter )?(?:field|key|property|attribute|option|setting|name)s?(?: name)?$"
_REQUIRED = (
    r"\b(?:required|mandatory|compulsory|requires?|needs?|"
    r"must (?:\w+ )?(?:have|set|include|define|provide|specify|declare|contain|present|be set)|have to)\b"
)
_YES, _NO = (
    r"^\W*(?:yes|required|mandatory|true|always|y)\W*$|^[✓✔✅]",
    r"^\W*(?:no|optional|not required|false|n)?\W*$",
)


def _may_list_fields(lead: Sentence) -> bool:
    if not lead.entries or lead.is_example or grammar.is_dated(f"{lead.folded} {lead.titles}"):
        return False
    speaks_of_fields = has(r"frontmatter|\bfields\b", f"{lead.folded} {lead.titles}")
    if header := [fold(cell) for cell in lead.entries[0].header]:
        return has(_FIELD_COLUMN, header[0]) and (speaks_of_fields or "required" in " ".join(header))
    return speaks_of_fields and not has(r"--agents|\bjson\b|plugin|\bskips?\b|\bproblems\b", lead.paragraph)


def _field_lists(sentences: list[Sentence]) -> Iterator[tuple[Sentence, list[tuple[Entry, list[Member]]]]]:
    """Each table or list that defines fields, with the fields in each of its entries."""
    for lead in filter(_may_list_fields, sentences):
        rows = [(entry, entry_members(entry, _FIELD, lead.vocabulary)) for entry in lead.entries]
        # A list of fields may directly follow another list, which Markdown then joins to it.
        rows = rows if lead.entries[0].header else list(dropwhile(lambda row: not row[1], rows))
        if sum(bool(fields) for _, fields in rows) * 2 > max(len(rows), 2):
            yield lead, rows


def _row_finding(says: Says, lead: Sentence, entry: Entry, fields: list[Member]) -> Finding:
    """Quotes the head of the row only: its description is not evidence for the field's existence."""
    quote = " | ".join(entry.cells[: 1 + (len(entry.cells) > 2)])[:200]
    return Finding(says, lead, [member.name for member in fields], quote)


def _defined_fields(sentences: list[Sentence]) -> Iterator[Finding]:
    for lead, rows in _field_lists(sentences):
        for entry, fields in rows:
            withdrawn = any(
                Member("", fold(cell)).is_withdrawn
                for cell in [*entry.content[2:], entry.description[:80] * (not entry.header)]
            )
            yield _row_finding(Says.VALUE if fields and not withdrawn else Says.UNCLEAR, lead, entry, fields)


def _is_required(lead: Sentence, entry: Entry) -> bool | None:
    for title, cell in zip(map(fold, entry.header), entry.cells, strict=False):
        if has(r"required|mandatory|optional|^status$|requirement", title):
            answer = True if has(_YES, fold(cell)) else False if has(_NO, fold(cell)) else None
            return (
                answer
                if answer is None or "optional" not in title or has("required|optional", fold(cell))
                else not answer
            )
    opening = pattern(r"[.;)|]| [—–-] |: (?!yes|no)|,").split(fold(entry.description))[0]
    if has(r"^\W*(?:required(?:: yes)?|mandatory|yes)\W*$", opening) or has(
        r"[(.] ?required[.)]", fold(entry.description) + "."
    ):
        return True
    return has(_REQUIRED, lead.folded) and not has(r"\boptional\b|\bonly\b|\bnot\b|`", lead.text.lower())


def _required_rows(sentences: list[Sentence]) -> Iterator[Finding]:
    for lead, rows in _field_lists(sentences):
        for entry, fields in rows:
            required = _is_required(lead, entry)
            if required is not False or has("required", fold(" ".join(entry.header))):
                says = {True: Says.VALUE, False: Says.NOT_MEMBERS, None: Says.UNCLEAR}[required]
                yield _row_finding(says, lead, entry, fields)


def _says_required(passage: Passage) -> bool | None:
    if has(r"\boptional\b", passage.frame) and not has(_REQUIRED, passage.frame):
        return has(r"\b(?:except|other than|apart from|besides|but)(?: for)? $", passage.before) ^ grammar.is_negated(
            passage.frame
        )
    required = pattern(_REQUIRED).search(passage.frame)
    return not grammar.is_negated(passage.frame[: required.end()]) if required else None


def _required_in_prose(sentences: list[Sentence]) -> Iterator[Finding]:
    """A list of fields speaks through its rows."""
    leads = {lead for lead, _ in _field_lists(sentences)}
    prose = [s for s in sentences if not (s.column or s.is_heading or s in leads or s.lead in leads)]
    yield from _required_sentences(prose)


def _ignored_rows(sentences: list[Sentence]) -> Iterator[Finding]:
    """A field's own row may say "Ignored for plugin subagents"."""
    for _, rows in _field_lists(sentences):
        for entry, fields in rows:
            for sentence in entry.sentences:
                if "plugin" in sentence.folded + sentence.column.lower():
                    yield from _weigh_plugin_note(sentence, [field.name for field in fields], entry.quote)


def _weigh_plugin_note(sentence: Sentence, fields: list[str], row: str) -> Iterator[Finding]:
    for clause in sentence.clauses:
        if not has(_IN_PLUGINS, clause.gist):
            continue
        applies = grammar.stance(clause.gist, "")
        if has(r": (?:yes|no)$", clause.gist):
            applies = (grammar.stance(sentence.column.lower(), "") is not False) == clause.gist.endswith("yes")
        if sentence.is_conditional(clause, _FOR_PLUGINS):
            yield Finding(Says.UNCLEAR, sentence)
        elif applies is not None:
            yield Finding(Says.NOT_MEMBERS if applies else Says.VALUE, sentence, fields, row)


def _inline_fields(sentences: list[Sentence]) -> Iterator[Finding]:
    for sentence in sentences:
        if has(
            r"\b(?:supported|available|recogni[sz]ed|optional) (?:frontmatter )?fields\b|"
            r"frontmatter (?:supports|accepts|takes|fields are)",
            sentence.folded,
        ) and not has(r"--agents|json|plugin", sentence.context):
            for passage in passages(sentence, _FIELD):
                if not passage.is_list and len(passage.members) > 1:
                    plain = passage.whole and not passage.is_conditional() and not grammar.is_negated(passage.before)
                    yield passage.finding(Says.VALUE, passage.names) if plain else passage.finding(Says.UNCLEAR)


def _fields(sentences: list[Sentence]) -> Iterator[Finding]:
    inline = list(_inline_fields(sentences))
    yield from _defined_fields(sentences)
    yield from inline
    if inline:
        # "The optional fields are …" leaves the required ones to another sentence.
        yield from (finding for finding in _required_sentences(sentences) if finding.says is Says.VALUE)


_FOR_PLUGINS = (
    r"\b(?:when|if|in|for|with)\b[^,]*\bplugin[^,]*,?|\bplugin subagents?|\bsubagents? (?:that|whose|with)[^,]*plugin|"
    r"\bsetting(?= +…)"
)
_required_sentences = listed(
    _FIELD,
    about=rf"^(?=.*(?:{_REQUIRED}|\boptional\b))(?:.*\b(?:fields?|frontmatter|definition|file)\b|only\b|[^|"
    r"]*\bare (?:both )?(?:required|mandatory)|you must (?:set|give|provide|specify) name\b)",
    unless=rf"^(?!.*(?:{_REQUIRED}|optional))|requires? {grammar.RELEASE}|optional fields (?:are|include)|\bplugin|"
    r"\bmust match|\byou need\b",
    verdict=_says_required,
    given=r"\b(?:except|other than|apart from)\b",
)

RULES = (
    Rule(
        key="frontmatter.fields",
        title="Frontmatter fields",
        read=all_of(_fields, mentions(r"supported frontmatter fields|field names use")),
        breaks=loses,
        says="A definition takes the fields {}",
        gained="Definitions can now set {}",
        lost="Definitions can no longer set {}",
        advice="Claude Code ignores unknown fields in silence, so look for dropped ones with `ruledrift audit`.",
    ),
    Rule(
        key="frontmatter.required",
        title="Required fields",
        read=all_of(
            _required_rows,
            _required_in_prose,
        ),
        breaks=gains,
        says="A definition must set {}",
        gained="Definitions must now set {}",
        lost="Definitions no longer need {}",
        advice="Add the required fields to every agent: a file without them is skipped.",
    ),
    Rule(
        key="frontmatter.ignored_in_plugins",
        title="Fields ignored in plugins",
        read=all_of(
            listed(
                _FIELD,
                about=r"plugin.*(?:support|ignor|effect|honou?r|can not (?:use|set)|drop|strip|disregard|appl|avail|"
                r"work|nothing)|(?:support|ignor|effect|honou?r|drop|strip|disregard|avail|work|nothing).*plugin",
                unless=r"^(?!.*plugin)|\bteammate",
                given=_FOR_PLUGINS,
                verdict=lambda passage: None if passage.stance is None else not passage.stance,
            ),
            _ignored_rows,
        ),
        breaks=gains,
        says="Agents in plugins ignore {}",
        gained="Agents in plugins now ignore {}",
        lost="Agents in plugins no longer ignore {}",
        advice="Copy a plugin's agent into `.claude/agents/` if it depends on an ignored field.",
    ),
)
