"""In text for the main conversation, finds the words that are meant for a subagent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from scrapers.text.patterns import has, pattern
from scrapers.text.spelling import fold
from service.agents.prompts.lines import MAX_LINE, runs_on

if TYPE_CHECKING:
    from markdown_it.tree import SyntaxTreeNode

_SUBAGENT = r"(?:sub-?agents?|(?:spawned|delegated|background|child|worker|parallel) agents?)"
_AGENT = r"(?:(?:sub-?)?agents?)"
LAUNCHES = (
    rf"\b(?:start|spawn|launch|dispatch|invoke|delegate|run|use|call|send|pass|give|hand)\w*\b[^.]{{0,60}}?\b{_AGENT}\b|"
    rf"\b(?:task|agent) tool\b|\b{_AGENT}(?:'s)? (?:[\w-]+ ){{0,2}}(?:prompt|brief|task)\b|"
    rf"\bprompt (?:for|to) .{{0,30}}{_AGENT}|\bsubagent_type\b"
)
_CALL = r"(?im)\bsubagent_type\b|^\W{0,20}(?:task|agent)(?: tool)? ?\("
_WHOLE_CALL = r"""\b(?:Task|Agent)\(.*\bprompt\b.*["']\s*\);?\s*$"""
_PROMPT = r"(?:prompt|brief|instructions?|task)"
_ANNOUNCES_PROMPT = rf"\b{_PROMPT}\b[^.,]{{0,200}}\.?$|\b(?:{_AGENT}|tool|subagent_type)\b[^.,]{{0,200}}:$"
_NAMES_NEXT_BLOCK = rf"\b(?:this|these|following|the) (?:\w+ )?{_PROMPT}:$"
_OPENS_QUOTE = r"""(?:\bprompt\b[^"']{0,20}?|: *)(?<!\w)(?P<mark>["'])"""
# The main conversation takes over: "…, and you ask the user".
_HANDS_BACK = r",? (?:and|but|so|then|;) (?:then )?(?:you|i|we)\b.*"
# A heading over orders to subagents, and not over advice on using them.
_ADDRESSES_THEM = (
    rf"\b(?:rules?|instructions?|guidelines|protocol|requirements) for (?:all |every |each )?{_SUBAGENT}\b|"
    rf"^\W*(?:all )?{_SUBAGENT} (?:instructions|prompt)\b|\b(?:if|when) you are an? {_SUBAGENT}\b"
)
# After "Subagents:", these words show that the main conversation is told how to use them.
_STARTING_THEM = r"\b(?:(?:launch|spawn|delegat|dispatch)\w*|(?:use|using|start|starting) (?:1|them|any))\b"
# What follows is what they are to do: "Every subagent must …", "Tell the agent to …", "All subagents: …".
_ORDERS = (
    r"(?:^|[:;,—–] ?|\b(?:and|that) )(?:[\w-]+ ){0,3}?WHO (?=(?:\([^)]*\) )?(?:must|should|shall|always|never|"
    r"ha(?:s|ve) to|needs? to|(?:is|are) (?:to|required)|will|may not|do not|asks?|waits?)\b)|"
    rf"\b(?:tell|instruct|require|direct|have|use)\b (?:[\w-]+ ){{0,3}}{_AGENT} "
    r"(?:to\b|that (?:it|they) |(?=ask|wait))|"
    rf"^(?:(?:note )?(?:to|for) )?(?:all |every |each )?WHO(?:: (?!.*{_STARTING_THEM})|(?=:$))|"
    rf"\b(?:(?:if|when) you are (?:running as )?|as )an? {_SUBAGENT},|"
    r"서브 ?에이전트(?:는|가|들은) |サブエージェントは|子代理(?=必须|必須|应|應|需)"
)
_FENCE = r"^\s*(?:```|~~~)"


def words_for_subagents(lines: Sequence[str], start: int, *, has_agents: bool) -> list[str]:
    """Return the lines, with those blanked that speak to the main conversation.

    In the instructions of a project that has agents of its own, any order to "agents" is one to its subagents.
    """
    body = [""] * start + [line[:MAX_LINE] for line in lines[start:]]
    who = rf"(?:{_SUBAGENT}|(?:all|every|each) agents?)"
    if has_agents:
        who = rf"(?:{who}|agents)"
    sieve = _Sieve(body, _ORDERS.replace("WHO", who))
    if has(r"(?i)agent|task|에이전트|エージェント|代理", text := "\n".join(body)):
        # Imported here, because the text of an agent needs no sifting.
        from markdown_it import MarkdownIt
        from markdown_it.tree import SyntaxTreeNode

        sieve.sift(SyntaxTreeNode(MarkdownIt().disable(["inline", "html_block"]).parse(text)).children)
    return [sieve.kept.get(number, "") for number in range(len(lines))]


@dataclass
class _Sieve:
    lines: list[str]
    orders: str
    kept: dict[int, str] = field(default_factory=dict)
    # The level of the heading whose section addresses subagents, while in one.
    section: str | None = None

    def sift(self, blocks: list[SyntaxTreeNode]) -> None:
        lead = heading = ""
        for block in blocks:
            numbers = range(*block.map or (0, 0))
            source = "\n".join(self.lines[number] for number in numbers)
            if block.type == "heading":
                lead = heading = _plain(source)
                self._enter_section(block.tag, heading, numbers[0])
            elif self._is_handed_over(block, source, lead):
                self.kept |= {number: self.lines[number] for number in self._handed_lines(numbers)}
                lead = ""
            elif block.type == "paragraph":
                self._sift_paragraph(numbers)
                lead = f"{heading}. {_plain(source[-MAX_LINE:])}"
            else:
                self.sift(block.children)
                lead = ""

    def _enter_section(self, level: str, heading: str, number: int) -> None:
        if self.section is None or level <= self.section:
            self.section = level if has(_ADDRESSES_THEM, heading) else None
        self.kept[number] = self.lines[number] if self.section else "#"

    def _is_handed_over(self, block: SyntaxTreeNode, source: str, lead: str) -> bool:
        if block.type in {"fence", "code_block", "blockquote"}:
            return has(_CALL, source) or (has(LAUNCHES, lead) and has(_ANNOUNCES_PROMPT, lead))
        if has(_NAMES_NEXT_BLOCK, sentence := re.split(r"[.!?] ", lead)[-1]):
            return has(LAUNCHES, sentence)
        # "Subagents must:", and then a list.
        order = pattern(self.orders).search(sentence)
        return order is not None and has(r"^ ?(?:must|should|shall|will)?(?: always)?:$", sentence[order.end() :])

    def _handed_lines(self, block: range) -> list[int]:
        """Return a block's lines for the subagent. What stands around calls of one line is the caller's code."""
        calls = [number for number in block if has(_CALL, self.lines[number])]
        if calls and all(has(_WHOLE_CALL, self.lines[number]) for number in calls):
            return calls
        return [number for number in block if not has(_FENCE, self.lines[number])]

    def _sift_paragraph(self, numbers: range) -> None:
        """Keep the quoted prompt after words that start a subagent, and the orders that are given to subagents."""
        closing, previous = None, ""
        for number in numbers:
            line = self.lines[number]
            text = _plain(line)
            is_launch = has(LAUNCHES, f"{previous} {text}" if text.startswith(("prompt", '"')) else text)
            opening = is_launch and pattern(_OPENS_QUOTE).search(f"{previous[-1:]} {text}")
            if not closing and opening and has("prompt|agent", previous + opening.string[: opening.end()]):
                closing, text = rf"{opening['mark']}(?!\w)", opening.string[opening.end() :]
            if closing:
                self.kept[number], *rest = pattern(closing).split(text)
                closing = None if rest else closing
            elif (self.section and not is_launch) or self._goes_on(number, numbers, previous):
                self.kept[number] = line
            else:
                orders = (pattern(self.orders).search(sentence) for sentence in re.split(r"(?<=[.!?]) ", text))
                self.kept[number] = " ".join(re.sub(_HANDS_BACK, ".", o.string[o.end() :]) for o in orders if o)
            previous = text

    def _goes_on(self, number: int, paragraph: range, previous: str) -> bool:
        """Whether the line before it, in its paragraph, left off in words for a subagent or announced them."""
        if number == paragraph[0]:
            return False
        is_announced = has(_NAMES_NEXT_BLOCK, previous) and has(LAUNCHES, previous)
        return is_announced or runs_on(self.kept[number - 1], self.lines[number])


def _plain(text: str) -> str:
    return fold(" ".join(text.replace("*", "").split())).lstrip(" -+•>#0123456789.")
