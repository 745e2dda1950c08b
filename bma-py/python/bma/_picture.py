"""Pictures that show in a notebook."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ._call import Call

if TYPE_CHECKING:
    from ._options import Path


class Picture:
    """A figure. As the last value of a notebook's cell it shows itself; `svg` is its text."""

    def __init__(self, draw: Callable[[Path], None]) -> None:
        self._draw = draw
        with Call() as scratch:
            draw(scratch.path("picture.svg"))
            with open(scratch.path("picture.svg"), encoding="utf-8") as file:
                self.svg = file.read()

    def save(self, path: Path) -> None:
        """Draws it into a file: a PNG if the name ends in `.png`, and else an SVG."""
        self._draw(path)

    def _repr_svg_(self) -> str:
        return self.svg
