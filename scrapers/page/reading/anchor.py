"""How a rule recognises its own passage: by what it says, and by its saying little else.

"At most 8 subagents run at once" and "The panel lists at most 8 subagents at once" have the same cues. What tells them
apart is that the second is about a panel. So a clause's distance from a rule is the number of its words that have no
part in stating that rule, and the nearest passage is the rule's.
"""

from dataclasses import dataclass
from functools import cached_property

from scrapers.page.reading import grammar
from scrapers.page.reading.lexicon import COMMON, stems
from scrapers.page.reading.sentences import Sentence
from scrapers.page.reading.synonyms import gist
from scrapers.text.patterns import NEVER, has, pattern, phrase

# A clause that is farther than this is about something else.
MAX_DISTANCE = 3
OUT_OF_REACH = 1000
# How far into a sentence its subject lies.
_SUBJECT_WORDS = 6

_SOME_SUBAGENTS = phrase(
    r"(?<!non-)\b(?:background|foreground|fork(?:s|ed)?|teammates?|plugins?|nested|resum\w+|explore|general-purpose|"
    r"web-fetch|worktree|managed|built-in (?:sub)?agents?|hooks?|skills?)\b",
    "a resumed subagent",
)
_FLAG_OR_COMMAND = phrase(r"(?<![\w.~-])(?:--|/)[a-z]", "the --agents flag")


@dataclass(frozen=True)
class Anchor:
    """The words by which a rule's passage is known.

    A passage has every one of the `cues`, in its sentence or in the label, lead-in or sentence that it leans on.
    """

    cues: tuple[str, ...]
    example: str
    # Words that belong in the passage, besides the common ones and those of the example.
    words: str = ""
    # Conditions that are part of the rule.
    given: str = NEVER

    @cached_property
    def _own_words(self) -> frozenset[str]:
        return COMMON.union(stems(f"{gist(self.example)} {self.words}"))

    def marks(self, sentence: Sentence) -> bool:
        return all(has(cue, sentence.context) for cue in self.cues)

    def distance(self, sentence: Sentence, text: str) -> int:
        """Count the words of `text` that have no part in stating this rule.

        `text` is the gist of a part of the sentence. One that is about only some subagents is out of reach.
        """
        subjects = (" ".join(self._telling(part).split()[:_SUBJECT_WORDS]) for part in sentence.subject.split(" | "))
        leaned_on, text = " ".join(subjects), self._telling(text)
        kinds = (match[0] for match in pattern(_SOME_SUBAGENTS).finditer(f"{leaned_on} {text}"))
        if has(_FLAG_OR_COMMAND, text) or any(not self._own_words.issuperset(stems(kind)) for kind in kinds):
            return OUT_OF_REACH
        return len(set(stems(text)) - self._own_words)

    def _telling(self, text: str) -> str:
        """Return the text without the exceptions and conditions that say nothing of its topic."""
        return grammar.bare(grammar.without_opening_exception(text), self.given)
