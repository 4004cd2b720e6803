"""Parses a template into a tree."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any, Callable

TAG = re.compile(r"(\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\})", re.DOTALL)
FORMS = {
    "if": r"(not\s+)?(.+)",
    "elif": r"(not\s+)?(.+)",
    "for": r"(\w+)\s+in\s+(.+)",
    "include": r"(\S+)()",
    "else": "()()",
    "endif": "()()",
    "endfor": "()()",
}
FILTERS: dict[str, Callable[[Any], Any]] = {
    "upper": lambda value: str(value).upper(),
    "lower": lambda value: str(value).lower(),
    "length": len,
    "safe": lambda value: value,
}


class TemplateError(Exception):
    def __init__(self, message: str, line: int) -> None:
        super().__init__(f"line {line}: {message}")
        self.line = line


@dataclass
class Node:
    kind: str
    line: int
    word: str = ""  # text, a loop's variable, a partial's name or "not"
    path: list[str] = field(default_factory=list)
    filters: list[str] = field(default_factory=list)
    body: list[Node] = field(default_factory=list)
    branches: list[Node] = field(default_factory=list)  # elif and else


def parse_tag(tag: str, line: int) -> Node:
    node, value = Node("value", line), tag[2:-2].strip()
    if tag.startswith("{%"):
        kind, rest = [*value.split(None, 1), "", ""][:2]
        match = re.fullmatch(FORMS[kind], rest, re.DOTALL) if kind in FORMS else None
        if not match:
            raise TemplateError(f"unknown tag {tag}", line)
        node, value = Node(kind, line, match[1] or ""), match[2]
        if not value:
            return node
    path, *node.filters = (part.strip() for part in value.split("|"))
    node.path = path.split(".")
    if not all(re.fullmatch(r"(?!_)\w+", part) for part in node.path) or set(node.filters) - set(FILTERS):
        raise TemplateError(f"bad value in {tag}", line)
    return node


def place(node: Node, blocks: list[Node]) -> None:
    """Adds a node to the innermost open block."""
    block = blocks[-1]
    current = [block, *block.branches][-1]
    if node.kind == "end" + block.kind:
        blocks.pop()
    elif node.kind in ("elif", "else") and current.kind in ("if", "elif"):
        block.branches.append(node)
    elif node.kind in ("elif", "else", "endif", "endfor"):
        raise TemplateError(f"{node.kind} is out of place", node.line)
    else:
        current.body.append(node)
        if node.kind in ("if", "for"):
            blocks.append(node)


def parse(template: str) -> list[Node]:
    blocks, line = [Node("template", 1)], 1
    for i, piece in enumerate(TAG.split(template)):
        if i % 2 == 0:
            place(Node("text", line, piece), blocks)
        elif not piece.startswith("{#"):
            place(parse_tag(piece, line), blocks)
        line += piece.count("\n")
    if len(blocks) > 1:
        raise TemplateError(f"{blocks[-1].kind} is not closed", blocks[-1].line)
    return blocks[0].body
