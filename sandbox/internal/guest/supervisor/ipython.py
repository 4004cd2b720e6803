"""What steps get for the common names of IPython.display, whether IPython is installed or not.

Their import statements are pointed here. A module of that name in sys.modules would make matplotlib and pandas
believe that they run in IPython.
"""

from __future__ import annotations

import ast
import builtins
import os

from .shims import Any

__all__ = ["HTML", "Image", "Latex", "Markdown", "Math", "clear_output", "display"]

_MODULES = ("IPython.display", "IPython.core.display")


def redirect(tree: ast.Module) -> None:
    """Point to this module the imports that it can serve. Any other gets the real one, or fails."""
    if os.path.isdir("IPython"):
        return  # the code is working on IPython itself
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                if alias.name in _MODULES and alias.asname:
                    alias.name = __name__
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names = [alias.name for alias in node.names]
            if node.module in _MODULES and set(names) <= {"*", *__all__}:
                node.module = __name__
            elif node.module == "IPython" and names == ["display"]:
                alias = node.names[0]
                node.module, _, alias.name = __name__.partition(".")
                alias.asname = alias.asname or "display"


def display(*items: object, **_: object) -> None:
    vars(builtins)["display"](*items)


def clear_output(wait: bool = False) -> None:
    """Do nothing, or a model would lose earlier output."""


class Image:
    """An image file, or its content. As in IPython the file is read at once."""

    def __init__(self, data: Any = None, url: str | None = None, filename: Any = None, **_: object) -> None:
        if isinstance(data, str) and data.startswith(("http://", "https://")):
            data, url = None, data
        elif isinstance(data, (str, os.PathLike)):
            filename = data
        if filename is not None:
            with open(filename, "rb") as file:
                data = file.read()
        self.data, self.url = data, url

    def _repr_png_(self) -> Any:
        return self.data  # in any format, since the host goes by the content

    def __repr__(self) -> str:
        return f"<Image at {self.url}, which is not fetched>" if self.url else "<Image>"


class _Text:
    """Markup, which a model reads as it is."""

    def __init__(self, data: object = "", **_: object) -> None:
        self.data = data

    def __repr__(self) -> str:
        return str(self.data)


HTML = Latex = Markdown = Math = _Text
