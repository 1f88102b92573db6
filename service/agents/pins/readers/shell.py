"""Splits a shell script into its commands, with the values of its variables put in. Nothing is run."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from service.text.shell import parse_shell

_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?:(:?[-=?]|#)([^${}]*))?\})")
# A variable that is doubled on every line would otherwise fill the memory.
_MAX_VALUE = 10_000
_MAX_NESTING = 3


class Shell:
    """Keeps what a script assigns. A value that only a run would tell stays as it is written, with its `$`."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables = dict(variables)

    def commands(self, script: str) -> Iterator[list[str]]:
        """Yield the words of each command in the order of the text. A file that it writes to follows a `>`."""
        pending = [parse_shell(script)]
        while pending:
            node = pending.pop()
            if node.type == "variable_assignment":
                name, value = node.child_by_field_name("name"), node.child_by_field_name("value")
                self.variables[_text(name)] = self._value(value)
            elif node.type == "command":
                words = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
                yield list(map(self._value, words))
            elif node.type == "file_redirect" and _text(node).startswith(">"):
                yield [">", self._value(node.child_by_field_name("destination"))]
            pending += reversed(node.named_children)

    def expanded(self, text: str) -> str:
        """Put in the variables, also those in another's default."""
        for _ in range(_MAX_NESTING):
            text = _VARIABLE.sub(self._value_of_variable, text)[:_MAX_VALUE]
        return text

    def _value(self, node: Node | None) -> str:
        """Return a word without its quotes."""
        if node is None:
            return ""
        if node.type in {"concatenation", "command_name"}:
            return "".join(map(self._value, node.children))[:_MAX_VALUE]
        if node.type == "raw_string":
            return _text(node)[1:-1]
        return self.expanded(_text(node)[1:-1] if node.type == "string" else _text(node))

    def _value_of_variable(self, found: re.Match[str]) -> str:
        name, operator, operand = found[1] or found[2], found[3] or "", found[4]
        value = self.variables.get(name)
        if not value and operator.endswith(("-", "=")):
            return operand
        if value is None:
            return found[0]
        return value.removeprefix(operand) if operator == "#" else value


def _text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""
