"""A small template engine."""

from .output import render
from .syntax import TemplateError

__all__ = ["TemplateError", "render"]
