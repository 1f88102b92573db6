"""The fields of a subagent's definition."""

import re
from collections.abc import Iterator

from scrapers.page.reading import grammar
from scrapers.page.reading.anchor import MAX_DISTANCE, Anchor
from scrapers.page.reading.field_table import FieldRow, field_rows, fields_where, options_of
from scrapers.page.reading.lexicon import stems
from scrapers.page.reading.members import Member, Passage, passages
from scrapers.page.reading.remarks import Remark, Says, all_of
from scrapers.page.reading.sentences import Sentence
from scrapers.page.reading.sets import SetOf, withheld
from scrapers.release import readers
from scrapers.rules.rule import Rule, gains, loses
from scrapers.text.patterns import has, pattern, phrase
from scrapers.text.spelling import fold

_REQUIRED = phrase(r"\b(?:required|mandatory|requires?|needs?|must (?:have|set|include|define))\b", "are required")
_DEFINITION = phrase(r"frontmatter|front matter|\bdefinitions?\b|\byaml\b|agent(?:'s)? files?\b", "the frontmatter")
_OTHER_THING = phrase(r"\b(?:tools?|calls?|parameters?|inputs?|arguments?|hooks?|servers?|json)\b", "the tool takes")
_OF_FIELDS = phrase(rf"{_DEFINITION}|\b(?:fields?|files?)\b", "configuration fields")
# All that a statement of the required fields may speak of. With any other word, it is about something else.
_OWN_WORDS = frozenset(
    stems("require mandatory need set include define have field key frontmatter yaml definition file")
    + stems("custom agent subagent")
)
_ALTERNATIVES = phrase(r"\b(?:1|any|either) (?:of )?(?:the )?…", "1 of … is required")
_YES = phrase(r"^\W*(?:yes|required|mandatory|true|always)\W*$|^[✓✔✅]", "yes")
_NO = phrase(r"^\W*(?:no|optional|not required|false)?\W*$", "optional")
_FOR_PLUGINS = phrase(r"\b(?:when|if|in|for)\b[^,]*\bplugin[^,]*,?", "when it comes from a plugin")
_AFTER_TRUST = phrase(
    r"\b(?:only (?:after|once|if|when|in)|until|unless|requires?|needs?|must|accept|gated)\b[^.]*\btrust|\buntrusted|"
    r"\btrust is (?:required|needed|a pre)",
    "only after you trust the folder",
)
_DEFINED_THERE = phrase(
    r"\b(?:frontmatter|inline)(?: mcp)? (\w+)|\b(\w+) (?:field|(?:defined |declared )?in (?:\w+'?s? ){0,3}frontmatter)",
    "its frontmatter hooks",
)
_TRUST = Anchor(
    (_AFTER_TRUST,),
    "Claude Code skips an agent file's inline MCP servers and frontmatter hooks until you trust its folder.",
    words="project project-level directory workspace dialog came connect fire untrusted require need effect "
    "prerequisite",
    given=r"(?<![\w-])(?:--|\.claude/)[\w/-]*|\band (?:the debug )?logs?\b.*",
)


def _is_current(row: FieldRow) -> bool | None:
    """Return True for a field of today, and None where the row says that it is withdrawn."""
    notes = row.entry.content[2:] if row.entry.header else [row.entry.description[:80]]
    return None if any(Member("", fold(note)).is_withdrawn for note in notes) else True


def _is_required(row: FieldRow) -> bool | None:
    for title, cell in zip(map(fold, row.entry.header), map(fold, row.entry.cells), strict=False):
        if has(r"required|mandatory|^status$", title):
            if has(_YES, cell):
                return True
            return False if has(_NO, cell) else None
    return has(r"^\W*required\b|[(.] ?required[.)]", fold(row.entry.description) + ".")


def _says_required(passage: Passage) -> bool | None:
    required = pattern(_REQUIRED).search(passage.frame)
    return not grammar.is_negated(passage.frame[: required.end()]) if required and not passage.sentence.column else None


def _about_definitions(sentence: Sentence) -> Iterator[Passage]:
    """Yield the passages of a sentence about a definition's fields.

    "`a` and `b` are required" doesn't say of what. The nearest text that does decides: the sentence, its paragraph,
    or else its heading.
    """
    is_own = has(_OF_FIELDS, sentence.titles)
    for text in (sentence.paragraph, sentence.folded):
        prose = re.sub(r"`[^`]*`", "", text)
        if has(_DEFINITION, prose) or has(_OTHER_THING, prose):
            is_own = has(_DEFINITION, prose)
    for passage in passages(sentence) if is_own else ():
        # Of alternatives, none is required by itself.
        if _OWN_WORDS.issuperset(stems(passage.frame)) and not has(_ALTERNATIVES, " ".join(passage.frame.split())):
            yield passage


def _is_ignored_in_plugins(row: FieldRow) -> bool:
    clauses = (clause.gist for sentence in row.entry.sentences for clause in sentence.clauses)
    return any(
        has(r"\bplugin(?: sub)?agents?|plugins\b", text) and grammar.stance(text, "") is False for text in clauses
    )


def _needing_trust(sentences: list[Sentence]) -> Iterator[Remark]:
    """Read the fields that need trust. The page calls them by their last word: "inline servers" are `mcpServers`."""
    about = list(filter(_TRUST.marks, sentences))
    names = [name for row in field_rows(sentences) for name in row.names] if about else []
    by_word = {word.lower().rstrip("s"): name for name in names for word in (name, re.split("(?=[A-Z])", name)[-1])}
    for sentence in about:
        text = ", ".join(clause.gist for clause in sentence.clauses)
        words = [(match[1] or match[2]) for match in pattern(_DEFINED_THERE).finditer(text)]
        words += re.findall(r"`(\w+)`", f"{sentence.label} {sentence.text}".lower())
        fields = [by_word[word.rstrip("s")] for word in words if word.rstrip("s") in by_word]
        if fields and _TRUST.distance(sentence, grammar.blank("|".join(words), text)) <= MAX_DISTANCE:
            is_denied = has(r"\b(?:not|no|never) (?:need|require|have to)", text)
            if not is_denied:
                yield Remark(Says.VALUE, sentence, fields)


RULES = (
    Rule(
        key="frontmatter.fields",
        title="Frontmatter fields",
        read=fields_where(_is_current),
        mentioned=r"supported frontmatter fields|field names use",
        breaks=loses,
        says="A definition takes the fields {}",
        gained="Definitions can now set {}",
        lost="Definitions can no longer set {}",
        advice="Claude Code ignores unknown fields in silence, so look for dropped ones with `ruledrift audit`.",
    ),
    Rule(
        key="frontmatter.required",
        title="Required fields",
        recorded=readers.required_fields,
        read=all_of(
            fields_where(_is_required),
            SetOf(
                Anchor(
                    (_REQUIRED,), "Only the `title` and `purpose` frontmatter fields are required.", "mandatory need"
                ),
                _says_required,
                find=_about_definitions,
                reach=0,
            ),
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
        recorded=readers.ignored_in_plugins,
        read=all_of(
            SetOf(
                Anchor(
                    ("plugin",),
                    "Plugin subagents ignore the `timers` and `extras` fields.",
                    words="effect security reason ship",
                    given=_FOR_PLUGINS,
                ),
                withheld,
            ),
            fields_where(_is_ignored_in_plugins, whole_row=True),
        ),
        breaks=gains,
        says="Agents in plugins ignore {}",
        gained="Agents in plugins now ignore {}",
        lost="Agents in plugins no longer ignore {}",
        caution="Check what the agents of your plugins set in these fields, which now take effect.",
        advice="Copy a plugin's agent into `.claude/agents/` if it depends on an ignored field.",
    ),
    Rule(
        key="frontmatter.needs_trust",
        title="Fields that need a trusted folder",
        recorded=readers.needing_trust,
        read=_needing_trust,
        breaks=gains,
        says="Until the folder is trusted, a project's agents run without {}",
        gained="In an untrusted folder, an agent now runs without the {} in its own frontmatter",
        lost="No longer said to need a trusted folder: {}",
        caution="Check what these fields run in folders that you have not trusted.",
        advice="Accept the trust prompt for that very folder. Where nobody can, as in CI, keep the agent in "
        "`~/.claude/agents/`.",
    ),
    Rule(
        key="frontmatter.effort_levels",
        title="Effort levels",
        recorded=readers.effort_levels,
        read=options_of("effort", "effort level", "`effort` takes `light` or `heavy`."),
        breaks=loses,
        says="`effort` takes {}",
        gained="`effort` now takes {}",
        lost="`effort` no longer takes {}",
        advice="Replace a dropped level in your agents' `effort` fields.",
    ),
    Rule(
        key="frontmatter.memory_scopes",
        title="Memory scopes",
        recorded=readers.memory_scopes,
        read=options_of("memory", "memory scope", "`memory` takes `mine` or `ours`.", "persistent"),
        breaks=loses,
        says="`memory` takes {}",
        gained="`memory` now takes {}",
        lost="`memory` no longer takes {}",
        advice="Replace a dropped scope in your agents' `memory` fields.",
    ),
)
