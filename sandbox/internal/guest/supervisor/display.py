"""The images that a step shows."""

from __future__ import annotations

import io
import os
import sys

from . import figures, imports
from .shims import Any, Callable

# What one step can return. The host's images.go has the same bounds.
_MAX_IMAGES = 20
_MAX_BYTES = 8 << 20
# A model is shown no more of one image than this, so a larger one would only use up the bounds.
_SIDE = 2000
_LARGE = 1 << 20


class Display:
    """Collects images for the step's report. As a context manager it surrounds the step's code."""

    def __init__(self, note: Callable[[str], None]) -> None:
        self.note = note
        self.pid = self.step = 0
        self.images: list[bytes] = []
        self.surplus = 0  # how many there was no room for
        self.figures = figures.Figures(self.show)
        imports.after("matplotlib.pyplot", self.figures.attach)
        imports.after("PIL.Image", self._attach_pillow)
        imports.after("IPython.display", lambda module: vars(module).update(display=self.display))

    def _attach_pillow(self, module: Any) -> None:
        module.Image.show = lambda image, *args, **kwargs: self.display(image)

    def __enter__(self) -> None:
        self.pid = os.getpid()
        self.step += 1

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        """Show the figures that are left open, unless there is no time or memory to draw them."""
        if self.figures.pyplot and os.getpid() == self.pid:
            self.figures.close_all(None if isinstance(error, (KeyboardInterrupt, MemoryError)) else self.show)

    def display(self, *items: object, **_: object) -> None:
        """Show each item that is a figure or an image, and print any other."""
        for item in items:
            if not self.show(item):
                print(item if isinstance(item, str) else repr(item))

    def show(self, value: Any) -> bool:
        """Report whether value is something to look at. One that cannot be drawn costs a note, and not the step."""
        draw = _drawer(value)
        if draw is None:
            return False
        if os.getpid() != self.pid:
            print("[A child process cannot show an image. Save it, and show the file from the step itself.]")
            return True
        again = draw is _draw_figure and self._repeats(value)
        if again and not value.stale:
            return True
        if len(self.images) >= _MAX_IMAGES:
            self.surplus += not again
            return True
        try:
            data = draw(value)
        except Exception as error:
            self.note(f"A {type(value).__name__} could not be shown: {type(error).__name__}: {error}")
            return False
        if sum(map(len, self.images)) + len(data) > _MAX_BYTES:
            self.surplus += 1
        elif data and not (again and data in self.images):  # saving a figure makes it stale, and changes nothing
            self.images.append(data)
        return bool(data)

    def _repeats(self, figure: Any) -> bool:
        """Report whether this step has shown figure before, as one that it displays and also leaves open."""
        last, figure._shown_in_step = getattr(figure, "_shown_in_step", 0), self.step
        return last == self.step

    def take(self) -> dict[str, Any]:
        """Return the fields for the step's report."""
        if not self.images and not self.surplus:
            return {}
        fields = {"images": self.images, "surplus": self.surplus}  # bytes go as base64
        self.images, self.surplus = [], 0
        return fields


def _drawer(value: Any) -> Callable[[Any], bytes] | None:
    kind = type(value)  # since some objects answer to any name
    if issubclass(kind, getattr(sys.modules.get("matplotlib.figure"), "Figure", ())):
        return _draw_figure
    if issubclass(kind, getattr(sys.modules.get("PIL.Image"), "Image", ())):
        return _draw_pillow
    return _draw_repr if hasattr(kind, "_repr_png_") or hasattr(kind, "_repr_jpeg_") else None


def _draw_figure(figure: Any) -> bytes:
    return figures.render(figure, _SIDE)


def _draw_pillow(image: Any) -> bytes:
    """Pillow's own _repr_png_ refuses some modes, and makes tens of megabytes of a photo."""
    if image.mode not in ("1", "L", "LA", "P", "RGB", "RGBA", "I;16"):
        image = image.convert("RGB")
    scale = _SIDE / max(*image.size, 1)
    if scale < 1:
        image = image.resize([max(round(side * scale), 1) for side in image.size])
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=3)
    if file.tell() > _LARGE and image.mode in ("L", "RGB"):
        file = io.BytesIO()
        image.save(file, "JPEG", quality=90)
    return file.getvalue()


def _draw_repr(value: Any) -> bytes:
    """Follow IPython: a method may decline with None, add metadata, or answer in base64."""
    for name in ("_repr_png_", "_repr_jpeg_"):
        method = getattr(value, name, None)
        data = method() if method else None
        if isinstance(data, tuple):
            data = data[0]
        if isinstance(data, str):
            import binascii

            return binascii.a2b_base64(data)
        if data is not None:
            return bytes(memoryview(data))
    return b""
