"""The projects of an alert in words. Each that newly breaks is named in full."""

from __future__ import annotations

from scrapers.facts import Json
from scrapers.text.phrasing import clip, counted, first_few

_MAX_DETAILED = 5
_MAX_DETAIL = 150
# The other names stop where the lines have grown this long, so that the shortest chat format still holds the links.
_MAX_CHARACTERS = 2400


def title_of_projects(data: Json) -> str:
    """Return the title of an alert in which a project newly breaks, and otherwise nothing."""
    names = [project["name"] for project in data.get("projects", ()) if project["newly_broken"]]
    return f"Breaking: v{data['to_release']} breaks {first_few(names, 3)}" if names else ""


def project_lines(data: Json) -> list[str]:
    """Return a line for each of the first projects, which are the worst, and one for each kind of the rest."""
    projects, unnamed = data.get("projects", []), data.get("projects_omitted", 0)
    lines: list[str] = []
    names_by_kind: dict[str, list[str]] = {}
    room = _MAX_CHARACTERS
    for position, project in enumerate(projects):
        is_worth_a_line = project["verdict"] != "clear" or len(projects) <= _MAX_DETAILED
        if position < _MAX_DETAILED and is_worth_a_line:
            lines.append(_line_of(project))
            room -= len(lines[-1])
        elif project["newly_broken"] or len(project["name"]) < room:
            kind = "Also newly broken" if project["newly_broken"] else project["verdict"].capitalize()
            names_by_kind.setdefault(kind, []).append(project["name"])
            room -= len(project["name"]) + len(", ")
        else:
            unnamed += 1
    lines += [f"{kind}: {', '.join(names)}" for kind, names in names_by_kind.items()]
    if unnamed:
        lines.append(f"Not named here: {counted(unnamed, 'project')}. `ruledrift status` lists all.")
    return lines


def _line_of(project: Json) -> str:
    start = f" from v{project['from_release']}" if project["from_release"] else ""
    what = "; ".join(project["files"]) or project["reason"]
    return f"{project['name']}: {project['verdict']}{start}. {clip(what, _MAX_DETAIL)}"
