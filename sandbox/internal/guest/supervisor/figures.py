"""Matplotlib's figures, shown as a notebook shows them.

This replaces pyplot's functions rather than being a backend, since models often choose Agg themselves. So
MPLBACKEND can stay Agg, which the step's child processes can load too.
"""

from __future__ import annotations

import io
import sys

from .shims import Any, Callable


class Figures:
    def __init__(self, show: Callable[[Any], object]) -> None:
        self.show = show
        self.pyplot: Any = None  # until the code imports it
        # The figure that was closed last. In a script it would still be the current one, and code relies on that.
        self.last: Any = None

    def attach(self, pyplot: Any) -> None:
        savefig = pyplot.savefig

        def show(*args: object, **kwargs: object) -> None:
            if not pyplot.get_fignums() and self.last is not None and self.last.stale:
                self.show(self.last)
            self.close_all(self.show)

        def save(*args: Any, **kwargs: Any) -> Any:
            if not pyplot.get_fignums() and self.last is not None:
                return self.last.savefig(*args, **kwargs)
            return savefig(*args, **kwargs)

        show.__doc__, save.__doc__ = pyplot.show.__doc__, savefig.__doc__
        self.pyplot, pyplot.show, pyplot.savefig = pyplot, show, save
        pyplot.Figure.show = lambda figure, warn=True: self.show(figure)

    def close_all(self, show: Callable[[Any], object] | None) -> None:
        """Close the open figures, so that the next plot starts afresh, and show those with anything in them."""
        if not self.pyplot or not self.pyplot.get_fignums():
            return
        current = self.pyplot.gcf()
        managers = sys.modules["matplotlib._pylab_helpers"].Gcf.figs
        figures = [managers[number].canvas.figure for number in sorted(managers)]
        figures = [figure for figure in figures if len(figure.get_children()) > 1]  # each has a background
        self.last = current if current in figures else None
        self.pyplot.close("all")  # first, so that one which cannot be drawn does not trouble every later step
        if show:
            for figure in figures:
                show(figure)


def render(figure: Any, side: int) -> bytes:
    """Return a PNG of about side pixels at most."""
    file = io.BytesIO()
    figure.savefig(file, format="png", bbox_inches="tight", dpi=min(figure.dpi, side / max(figure.get_size_inches())))
    figure.stale = False  # until the code changes it
    return file.getvalue()
