"""The one short message on an update."""

import os
import shlex
from pathlib import Path

from scrapers.text.phrasing import clip, counted
from service.agents.files.paths import absolute
from service.agents.hit import Hit
from service.agents.impact import short_name
from service.agents.terms import Aspect
from service.answers.verdict import DiffAnswer
from service.updates.state import is_first_telling
from storage.standings import Verdict

_MOVES = {Aspect.MODEL, Aspect.EFFORT}


def message_of(answer: DiffAnswer, session_folder: Path) -> str:
    """Word what breaks, and each move of a model or an effort. What the person has been told before is left out."""
    old, new = answer.old.release, answer.new.release
    worth_telling = (hit for hit in answer.open_hits if hit.breaks or _MOVES & {hit.field, hit.field_of_launched})
    hits = [hit for hit in worth_telling if is_first_telling(absolute(Path(hit.path)), hit.effect, hit.key)]
    command = f"ruledrift diff {old} {new} {_agents_flags(hits, session_folder)}"
    if hits:
        return f"Claude Code is now {new}. {_in_words(hits)} Run `{command}`"
    # Silence would say that nothing breaks.
    if answer.verdict is Verdict.UNKNOWN and is_first_telling(Path.cwd(), answer.reason):
        doubt = f"ruledrift can't tell what that changes. {answer.reason}"
        return f"Claude Code is now {new}, and {doubt} Run `{command} --measure`"
    return ""


def _in_words(hits: list[Hit]) -> str:
    """Name one hit, which is a break if there is any, and count the other files."""
    first = max(hits, key=lambda hit: hit.breaks)
    words = f"`{clip(short_name(first.path), 80)}:{first.line}` {clip(first.effect, 200)}."
    if others := {hit.path for hit in hits} - {first.path}:
        words += f" It also affects {counted(len(others), 'other file')}."
    return words


def _agents_flags(hits: list[Hit], session_folder: Path) -> str:
    """Name the folders that have these hits: the project, and any `.claude` outside it, such as the user's own."""
    project, folders = Path.cwd(), []
    for path in [absolute(Path(hit.path)) for hit in hits] or [project]:
        if path.is_relative_to(project):
            folders.append(os.path.relpath(project, os.path.realpath(session_folder)))
        else:
            folders.append(str(next((above for above in path.parents if above.name == ".claude"), path)))
    return " ".join(f"--agents {shlex.quote(folder)}" for folder in dict.fromkeys(folders))
