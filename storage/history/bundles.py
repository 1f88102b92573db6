"""The history that comes with the package. No file holds any text of the page or of the program."""

from pathlib import Path

PAGES_BUNDLE = Path(__file__).with_name("pages.jsonl.gz")
RELEASES_BUNDLE = Path(__file__).with_name("releases.jsonl.xz")
# Derived from those two.
TEMPLATE = Path(__file__).with_name("template.sqlite")
