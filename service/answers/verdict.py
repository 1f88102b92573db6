"""The answer to "may this project move to that release, and if not, which file do I change?"."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from scrapers.facts import Witness
from scrapers.release_number import Release
from scrapers.rules import RULES
from scrapers.text.phrasing import counted, first_few, series
from service.agents.causes import Causes
from service.agents.hit import Hit
from service.agents.impact import Impact
from service.agents.move import Move
from service.agents.profile.knowledge import knowledge_at
from service.agents.triable import is_triable
from service.answers.comparison import Comparison, ReleaseSummary
from storage.change_key import ChangeKey, is_among, single_keys
from storage.changes import Change, Severity, keys_meant_by
from storage.history.releases import steps_between
from storage.history.versions import History
from storage.standings import Verdict
from storage.views.basis import Basis
from storage.views.project_rules import as_project_rules


@dataclass(frozen=True)
class Note:
    release: str
    text: str
    takes_away: bool = False

    @property
    def key(self) -> str:
        """What accepts it. A release's notes are accepted together."""
        return ChangeKey.at("notes", self.release)


@dataclass(frozen=True)
class DiffAnswer:
    """What differs between two points. Only two releases have a `verdict`."""

    changes: list[Change]
    old: Basis
    new: Basis
    statements_compared: bool
    # The rules that can't be compared.
    unknown: list[str]
    # Whether `old` is the later of the two.
    reversed: bool
    rules_compared: int
    verdict: Verdict | None
    # The verdict's reason in a sentence, and what was not checked.
    reason: str
    not_checked: list[str]
    notes: list[Note]
    # The keys of the changes and notes that were accepted.
    accepted: list[str] = field(default_factory=list)
    agents: Impact | None = None
    # What the reader should know of how the two releases were arrived at.
    remarks: list[str] = field(default_factory=list)
    # Those of the two releases that have no whole recording.
    unrecorded: list[str] = field(default_factory=list)
    # The breaks that came and went between two releases. They decide nothing.
    came_and_went: list[Change] = field(default_factory=list)
    # What two recordings show that lie on either side of one of the two releases, and so may have come between them.
    perhaps: list[Change] = field(default_factory=list)
    # Between two dates: the releases that came out, oldest first.
    releases: list[ReleaseSummary] = field(default_factory=list)

    def is_accepted(self, key: str | None) -> bool:
        return key in self.accepted

    def has_key(self, written_key: str) -> bool:
        """Whether a key, as someone wrote it, is that of a change, a note or a hit, or a part of one."""
        keyed: tuple[Change | Note | Hit, ...] = (
            *self.changes,
            *self.notes,
            *(self.agents.hits if self.agents else ()),
        )
        return not keys_meant_by([written_key], self.changes).isdisjoint(single_keys(own.key or "" for own in keyed))

    def spans_a_release_of(self, written_key: str) -> bool:
        if not (self.old.release and self.new.release):
            return False
        low, high = sorted((self.old.release, self.new.release))
        releases = (Release.parse(key.releases[0]) for key in single_keys([written_key]))
        return any(release and low < release <= high for release in releases)

    @property
    def open_hits(self) -> list[Hit]:
        return [hit for hit in self.agents.hits if not hit.accepted] if self.agents else []

    @property
    def breaking_hits(self) -> list[Hit]:
        return [hit for hit in self.open_hits if hit.breaks]

    @property
    def open_changes(self) -> list[Change]:
        return [change for change in self.changes if not self.is_accepted(change.key)]

    @property
    def open_notes(self) -> list[Note]:
        return [note for note in self.notes if not self.is_accepted(note.key)]

    @property
    def unassessed(self) -> list[Change]:
        """The breaking changes that nothing shows to be harmless."""
        breaking = [change for change in self.open_changes if change.severity is Severity.BREAKING]
        return [change for change in breaking if self.agents is None or change.rule in self.agents.not_assessed]

    @property
    def untriable_changes(self) -> list[Change]:
        """The breaking changes that no kind of need could try, so that no file can be named for them."""
        return [
            change for change in self.open_changes if change.severity is Severity.BREAKING and not is_triable(change)
        ]

    @property
    def untriable_notes(self) -> list[Note]:
        """The notes that take something away, of which no recorded change or hit shows the effect."""
        named = {hit.cause for hit in self.agents.hits} if self.agents else set()
        named |= {text for change in self.came_and_went for text in change.notes}
        notes = (note for note in self.lone_notes if note.takes_away and not self.is_accepted(note.key))
        return [note for note in notes if not any(words.endswith(note.text) for words in named)]

    @property
    def lone_notes(self) -> list[Note]:
        """The notes that explain no change."""
        beside = {text for change in self.changes for text in change.notes}
        return [note for note in self.notes if note.text not in beside]

    @property
    def perhaps_by_recordings(self) -> dict[tuple[str, str], list[Change]]:
        """What may have changed, by the earlier and the later of the two recordings that show it."""
        found: dict[tuple[str, str], list[Change]] = {}
        for change in self.perhaps:
            for later, earlier in change.between.items():
                found.setdefault((earlier, later), []).append(change)
        return found

    @property
    def nothing_found(self) -> str:
        """What to say where there is no change to show."""
        if not self.rules_compared:
            return "What changed is not known: no rule could be compared."
        if self.releases:
            came_out = counted(len(self.releases), "release")
            return f"No difference shows in the page's {self.rules_compared} rules, but {came_out} came out."
        if self.not_checked or self.notes or self.perhaps or self.old.warning or self.new.warning:
            return f"No difference shows in the {self.rules_compared} rules that could be compared."
        return "No changes."

    @property
    def undated(self) -> list[Change]:
        """In an upgrade: what only the page says, naming no release."""
        return [c for c in self.changes if self.verdict and c.witness is Witness.PAGE and not c.release]

    @property
    def warnings(self) -> list[str]:
        """What the reader should know first. Between releases, what the page lacks is under `not_checked`."""
        said = ["This comparison is reversed: it goes from the later point to the earlier."] if self.reversed else []
        for basis in (self.old, self.new):
            if self.verdict and basis.is_unpublished:
                said.append(f"v{basis.release} is not in the list of published releases.")
            elif not self.verdict and basis.warning:
                said.append(basis.warning)
        return list(dict.fromkeys(said))

    def fails(self, minimum: Severity) -> bool:
        """Whether `--fail-on` with this severity makes the command exit 1."""
        if self.verdict in {Verdict.BREAKS, Verdict.UNKNOWN}:
            return True
        if self.verdict is None:
            is_blind = not self.rules_compared or (self.agents and self.agents.unreadable and self.open_changes)
            if self.breaking_hits or self.unassessed or is_blind:
                return True
        if minimum is Severity.BREAKING:
            return False
        if self.verdict and self.agents and (self.verdict is Verdict.REVIEW or minimum is Severity.NOTICE):
            return self.verdict is Verdict.REVIEW
        return bool(self.open_notes) or any(change.severity.reaches(minimum) for change in self.open_changes)


def move_of(store: History, comparison: Comparison) -> Move:
    """Gather what is needed to judge a comparison for any project."""
    old, new = (knowledge_at(store, as_project_rules(store, view)) for view in (comparison.old, comparison.new))
    if not comparison.is_upgrade and not (old.basis.release or new.basis.release):
        # Between two pages only the page's changes count, and not what releases did in the meantime.
        old = replace(new, basis=old.basis)
    first, last = comparison.old.basis.release, comparison.new.basis.release
    steps = steps_between(first, last, store.releases.steps) if first and last else []
    moves = [move for step in steps for move in (*step.rule_changes, *step.statements)]
    return Move(old, new, Causes(comparison.changes, moves), comparison.unknown, comparison.notes)


def judged(comparison: Comparison, agents: Impact | None = None, accept: Collection[str] = ()) -> DiffAnswer:
    """Return the answer to a comparison, with its verdict if it is an upgrade."""
    notes = [Note(note.release or "", note.summary, note.takes_away) for note in comparison.notes]
    given = keys_meant_by(accept, comparison.changes)
    keys = [change.key for change in comparison.changes if change.key] + [note.key for note in notes]
    accepted = [key for key in keys if is_among(key, given)]
    if agents:
        accepted += [hit.key for hit in agents.hits if hit.accepted and hit.key]
    answer = DiffAnswer(
        changes=comparison.changes,
        old=comparison.old.basis,
        new=comparison.new.basis,
        statements_compared=comparison.statements_compared,
        unknown=comparison.unknown,
        reversed=comparison.reversed,
        rules_compared=comparison.rules_compared,
        verdict=None,
        reason="",
        not_checked=_not_checked(comparison, agents),
        notes=notes,
        accepted=list(dict.fromkeys(accepted)),
        agents=agents,
        came_and_went=comparison.came_and_went,
        perhaps=comparison.perhaps,
        releases=comparison.releases,
    )
    if not comparison.is_upgrade:
        return answer
    verdict, reason = _for_project(answer, agents, comparison) if agents else _for_anyone(answer, comparison)
    return replace(answer, verdict=verdict, reason=reason, unrecorded=list(_lacks_of_recordings(comparison)))


def _for_project(answer: DiffAnswer, agents: Impact, comparison: Comparison) -> tuple[Verdict, str]:
    """Return the verdict for a project, and its reason in a sentence."""
    way = (
        "Rehearsed on both releases"
        if agents.rehearsed
        else "Predicted from the recordings, without running your agents"
    )
    if agents.needs:
        way = f"{agents.tried} of {counted(agents.needs, 'need')} could be tried. {way}"
    if files := {hit.path for hit in answer.breaking_hits}:
        return Verdict.BREAKS, f"{counted(len(files), 'file')} to change. {way}."
    if agents.unreadable:
        return Verdict.UNKNOWN, f"{counted(agents.unreadable, 'file or folder', 'files or folders')} can't be read."
    if agents.unrehearsed:
        files_left = counted(len(agents.unrehearsed), "file")
        return Verdict.UNKNOWN, f"{files_left} could not be rehearsed as written. {agents.unrehearsed[0]}."
    if not agents.rehearsed and (lacks := _lacks_of_recordings(comparison)):
        return Verdict.UNKNOWN, " ".join(lacks.values())
    if agents.needs_rehearsal:
        return (
            Verdict.UNKNOWN,
            f"With {series(agents.needs_rehearsal)}, only a rehearsal can tell which models it gets.",
        )

    left = []
    if files := {hit.path for hit in answer.open_hits}:
        left.append(counted(len(files), "file"))
    for own, noun in ((answer.untriable_changes, "change"), (answer.untriable_notes, "release note")):
        if own:
            left.append(counted(len(own), noun))
    checked = f"the {counted(agents.checked, 'agent')} checked" if agents.checked else "the files checked"
    if left:
        return Verdict.REVIEW, f"Nothing breaks in {checked}; {series(left)} to review. {way}."
    unchanged = f"Nothing {'that needs a review ' if agents.harmless_count else ''}changes for {checked}"
    if agents.hits:
        unchanged += " beyond what you have accepted"
    if agents.not_checked or comparison.unread_notes or not (comparison.statements_compared or agents.rehearsed):
        return Verdict.REVIEW, f"{unchanged}, but not everything was looked at. {way}."
    if agents.hits or agents.harmless_count:
        return Verdict.CLEAR, f"{unchanged}. {way}."
    others = f"; {counted(len(answer.changes), 'change touches', 'changes touch')} none" if answer.changes else ""
    return Verdict.CLEAR, f"{unchanged}{others}. {way}."


def _for_anyone(answer: DiffAnswer, comparison: Comparison) -> tuple[Verdict, str]:
    if breaking := answer.unassessed:
        return Verdict.BREAKS, f"{counted(len(breaking), 'breaking change')}, judged without a project."
    if lacks := _lacks_of_recordings(comparison):
        return Verdict.UNKNOWN, " ".join(lacks.values())
    left = [
        counted(len(own), noun)
        for own, noun in ((answer.open_changes, "change"), (answer.open_notes, "release note"))
        if own
    ]
    if left:
        return Verdict.REVIEW, f"No breaking change is recorded; {' and '.join(left)} to review."
    if comparison.unread_notes:
        return Verdict.REVIEW, "No breaking change is recorded, but the release notes have not been read."
    if not comparison.statements_compared:
        return Verdict.REVIEW, "No breaking change is recorded, but only the rules were compared."
    return Verdict.CLEAR, "Both releases are recorded, their notes are read, and nothing is left."


def _lacks_of_recordings(comparison: Comparison) -> dict[str, str]:
    """Return each of the two releases that has no whole recording, with that in words."""
    lacks = {}
    for view in (comparison.old, comparison.new):
        release = str(view.basis.release)
        if view.measurement and view.measurement.lost:
            lost = counted(len(view.measurement.lost), "scenario")
            lacks[release] = f"The recording of v{release} is partial: it lost {lost}."
        elif not view.is_recorded:
            lacks[release] = f"v{release} has no recording."
    return lacks


def _not_checked(comparison: Comparison, agents: Impact | None) -> list[str]:
    left = list(agents.not_checked) if agents else []
    if agents and agents.unreadable:
        left.append(f"{counted(agents.unreadable, 'file')} that can't be read (`ruledrift audit` says why)")
    if agents and agents.unrehearsed:
        left.append(f"what could not be rehearsed as written ({'; '.join(agents.unrehearsed)})")
    left += comparison.not_compared
    if agents and (came_out := comparison.releases):
        command = f"ruledrift diff {came_out[0].follows} {came_out[-1].release} --agents PATH"
        left.append(f"what the releases that came out do to your agents, which `{command}` tells")
    both_measured = [
        key for key in comparison.unknown if comparison.old.is_measured(key) and comparison.new.is_measured(key)
    ]
    for key in both_measured:
        values = " and ".join(RULES[key].show(view.snapshot.value(key)) for view in (comparison.old, comparison.new))
        left.append(f"{RULES[key].title.lower()}, which was {values} on hosts of different sizes (record both on one)")
    if others := [f"“{RULES[key].title}”" for key in comparison.unknown if key not in both_measured]:
        examples = f" ({first_few(others, 2)})" if comparison.rules_compared else ""
        left.append(f"{counted(len(others), 'rule')} whose value is not known at both ends{examples}")
    return left
