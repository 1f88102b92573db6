"""Parses shell code. Nothing is run."""

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

_BASH = Language(tree_sitter_bash.language())


def parse_shell(script: str) -> Node:
    """Return the root of the script's syntax tree."""
    return Parser(_BASH).parse(script.encode(errors="replace")).root_node
