"""Edits of form. Each works on any Markdown page, and leaves code blocks alone."""

import re
import textwrap

from markdown_it import MarkdownIt

_NAME_LIST = re.compile(r"(?m)^(?:\* `\w+`.*\n){3,}")
_SERIES = re.compile(
    r"(?m)(only these built-in tools|It also keeps):? ((?:`\w+`, )+)and (`\w+`)(?:, plus (.*?))?\.(?: |$)"
)


def _outside_code(edit):
    def apply(page):
        parts = re.split(r"(?ms)(^[> ]*```.*?^[> ]*```$)", page)
        return "".join(part if index % 2 else edit(part) for index, part in enumerate(parts))

    return apply


def _sub(expression, replacement):
    return _outside_code(lambda text: re.sub(expression, replacement, text))


def _wrapped(match):
    lines = textwrap.wrap(match[0], 70, break_long_words=False, break_on_hyphens=False)
    return match[0] if any(re.match(r"[-+*>#]|\d+[.)]", line) for line in lines[1:]) else "\n".join(lines)


def _reordered(page):
    intro, *sections = re.split(r"(?m)^(?=## )", _sub(r"\Z", "\n")(page))
    if any(len(re.findall(r"(?m)^```", section)) % 2 for section in sections):
        sections = [*sections[:1], "".join(sections[1:])]
    return intro + "\n".join(reversed(sections))


def _list_as_table(match):
    rows = [re.sub(r"^\* (`\w+`)[,:]? ?(.*)", r"| \1 | \2 |", line) for line in match[0].splitlines()]
    return "\n".join(["| Tool | Note |", "|-|-|", *rows, ""])


def _series_as_list(match):
    names = [*re.findall(r"`\w+`", match[2]), match[3], *filter(None, [match[4]])]
    return f"{match[1]}:\n\n" + "".join(f"- {name}\n" for name in names) + "\n"


def _paragraph_in(template):
    return _sub(r"(?m)(?<=\n\n)(?:By default|Forks skip|There's no).*\.$", template)


def as_html(page):
    """In the markup of the docs site."""
    content = MarkdownIt("js-default").render(re.sub(r"(?m)^(> )?(?:\[!\w+\]|\[tab\].*)$", r"\1", page))
    content = content.replace("<p>", '<span data-as="p">').replace("</p>", "</span>")
    content = re.sub(r"<(h[2-5])>(.*?)</\1>", '<\\1><a href="#x">\u200b</a><span>\\2</span></\\1>', content)
    content = content.replace("<pre>", '<div class="code-block"><button>Copy</button>Ask AI<pre>')
    return (
        '<!DOCTYPE html><html><head><script src="a.js?dpl=1">x = "Subagents nest nine layers deep."</script></head>'
        '<body><div id="sidebar">Subagents nest eight layers deep.</div>'
        f'<div id="content">{content.replace("</pre>", "</pre></div>")}</div><div id="footer">Terms</div></body></html>'
    )


FORM_EDITS = {
    "crlf": lambda page: page.replace("\n", "\r\n"),
    "bom": lambda page: "\ufeff" + page,
    "utf-16": lambda page: page.encode("utf-16"),
    "bullets": _sub(r"(?m)^( *)\* ", r"\1- "),
    "wrapping": _sub(r"(?m)^[A-Z].{80,}$", _wrapped),
    "curly quotes": _sub(r"(?<=\w)'(?=\w)", "’"),
    "contractions": _sub(r"\b(?:can't|There's)", lambda match: {"can't": "cannot", "There's": "There is"}[match[0]]),
    "emphasis": _sub(r"\bby default\b(?![^\[]*\])", "**by default**"),
    "numbers": _sub(r"\bthree layers", "3 layers"),
    "link targets": _sub(r"\]\([^)]*\)", "](/elsewhere)"),
    "example model ids": _sub(r"claude-sonnet-[\d-]+", "claude-sonnet-9"),
    "banner": lambda page: "> The index of all pages is at https://example.com/llms.txt\n\n" + page,
    "renamed sections": _sub(r"(?m)^(## .*)$", r"\1 in brief"),
    "reordered sections": _reordered,
    "reordered list": _outside_code(lambda t: _NAME_LIST.sub(lambda m: "".join(reversed(m[0].splitlines(True))), t)),
    "list to table": _outside_code(lambda text: _NAME_LIST.sub(_list_as_table, text)),
    "sentence to list": _outside_code(lambda text: _SERIES.sub(_series_as_list, text)),
    "unpadded tables": _sub(r"(?m)^\|.*\|$", lambda match: re.sub(r" *\| *", "|", match[0])),
    "mdx note": _paragraph_in(r"<Note>\n    {/* min-version: 2.1.0 */}\g<0>\n</Note>"),
    "mdx tabs": _paragraph_in(r'<Tabs>\n  <Tab title="Usual">\n    \g<0>\n  </Tab>\n</Tabs>'),
    "mdx heading": _sub(r"(?m)^### ([\w ]+)$", r'<h3 id="x">\n  \1\n</h3>'),
    "quoted note": _paragraph_in(r"> [!NOTE]\n> \g<0>"),
    "quoted tab": _paragraph_in(r"> [tab] Usual\n>\n> \g<0>"),
}
