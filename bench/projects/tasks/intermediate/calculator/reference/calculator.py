"""Evaluates arithmetic by recursive descent."""

from __future__ import annotations

import math
import operator
import re
from typing import Callable, Mapping

TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[A-Za-z_]\w*|\S")
BINARY: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "sqrt": math.sqrt,
    "min": lambda *values: min(values),
    "max": lambda *values: max(values),
}


class CalcError(ValueError):
    """The expression has no value."""


class Parser:
    def __init__(self, expression: str, variables: Mapping[str, float]) -> None:
        self.tokens: list[str] = ["", *reversed(TOKEN.findall(expression))]
        self.variables = variables

    def take(self, *wanted: str) -> str:
        return self.tokens.pop() if self.tokens[-1] in wanted else ""

    def chain(self, operand: Callable[[], float], *symbols: str) -> float:
        value = operand()
        while symbol := self.take(*symbols):
            value = BINARY[symbol](value, operand())
        return value

    def sum(self) -> float:
        return self.chain(lambda: self.chain(self.unary, "*", "/", "%"), "+", "-")

    def unary(self) -> float:
        if sign := self.take("+", "-"):
            return BINARY[sign](0, self.unary())
        base = self.atom()
        return math.pow(base, self.unary()) if self.take("^") else base

    def atom(self) -> float:
        if self.take("("):
            return self.closed(self.sum())
        token = self.tokens.pop()
        if not token.isidentifier():
            return float(token)
        if not self.take("("):
            return self.variables[token]
        arguments = [self.sum()]
        while self.take(","):
            arguments.append(self.sum())
        return self.closed(FUNCTIONS[token](*arguments))

    def closed(self, value: float) -> float:
        if not self.take(")"):
            raise ValueError("a parenthesis is not closed")
        return value


def evaluate(expression: str, variables: Mapping[str, float] | None = None) -> float:
    parser = Parser(expression, variables or {})
    try:
        value = parser.sum()
    except (ArithmeticError, KeyError, TypeError, ValueError) as error:
        raise CalcError(f"{expression!r}: {error}") from error
    if parser.tokens[-1]:
        raise CalcError(f"{expression!r}: unexpected {parser.tokens[-1]!r}")
    return float(value)
