"""Renders a parsed template."""

from __future__ import annotations

import html
from typing import Any, Iterator, Mapping

from .syntax import FILTERS, Node, TemplateError, parse


def look_up(node: Node, scope: Mapping[str, Any]) -> Any:
    value: Any = scope
    try:
        for part in node.path:
            if isinstance(value, Mapping):
                value = value[part]
            else:
                value = value[int(part)] if isinstance(value, list) and part.isdigit() else getattr(value, part)
    except (LookupError, AttributeError) as error:
        raise TemplateError(f"{'.'.join(node.path)} does not exist", node.line) from error
    for name in node.filters:
        value = FILTERS[name](value)
    return value


def holds(node: Node, scope: Mapping[str, Any]) -> bool:
    try:
        return node.kind == "else" or bool(look_up(node, scope)) != bool(node.word)
    except TemplateError:
        return bool(node.word)


def emit(nodes: list[Node], scope: Mapping[str, Any], partials: Mapping[str, str], depth: int) -> Iterator[str]:
    for node in nodes:
        if node.kind == "text":
            yield node.word
        elif node.kind == "value":
            text = str(look_up(node, scope))
            yield text if "safe" in node.filters else html.escape(text)
        elif node.kind == "if":
            body = next((branch.body for branch in [node, *node.branches] if holds(branch, scope)), [])
            yield from emit(body, scope, partials, depth)
        elif node.kind == "for":
            items = list(look_up(node, scope))
            for index, item in enumerate(items, 1):
                loop = {"index": index, "first": index == 1, "last": index == len(items)}
                yield from emit(node.body, {**scope, "loop": loop, node.word: item}, partials, depth)
        elif node.word in partials and depth < 20:
            yield from emit(parse(partials[node.word]), scope, partials, depth + 1)
        else:
            raise TemplateError(f"cannot include {node.word}", node.line)


def render(template: str, context: Mapping[str, Any], partials: Mapping[str, str] | None = None) -> str:
    return "".join(emit(parse(template), context, partials or {}, 0))
