"""What only a real process shows: it withholds the optional packages that libraries would load."""

import json
import subprocess

from tests.support.pages import EXAMPLE
from tests.support.processes import COMMAND
from tests.support.restyling import as_html


def test_html_is_read_although_its_parser_was_withheld_at_the_start(write, cli):
    page = write("page.html", as_html(EXAMPLE))
    run = subprocess.run([*COMMAND, "extract", page, "--json"], capture_output=True, text=True, check=True)
    assert (json.loads(run.stdout), run.stderr) == (cli("extract", page, "--json").json, "")
