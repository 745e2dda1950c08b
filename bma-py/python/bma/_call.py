"""Running a command with keywords for its options, and objects in place of its files."""

from __future__ import annotations

import os
import re
import sys
import time
from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._tables import categories, is_path, write_table

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Self

# The options that name a table.
TABLES = [
    "regulators",
    "targets",
    "priors",
    "known",
    "network",
    "samples",
    "gene_names",
    "gene_list",
    "gold",
    "predict",
]


class Display:
    """Messages, and a progress bar in a terminal or a notebook, on standard error."""

    def __init__(self, quiet: bool) -> None:
        self.stream = None if quiet else sys.stderr
        self.started = time.monotonic()
        self.width = 0

    def say(self, message: str) -> None:
        self.clear()
        if self.stream:
            print(message, file=self.stream, flush=True)

    def progress(self, done: int, total: int) -> None:
        if self.stream and (self.stream.isatty() or "ipykernel" in sys.modules):
            share, seconds = done / max(total, 1), time.monotonic() - self.started
            line = f"[{'#' * int(30 * share):<30}] {share:4.0%}  {seconds:.0f} s"
            self.width = len(line)
            print(line, end="\r", file=self.stream, flush=True)

    def clear(self) -> None:
        if self.width:
            print(" " * self.width, end="\r", file=self.stream, flush=True)
            self.width = 0


class Call:
    """One run of a command. Small inputs and results pass through a folder that lasts as long as this."""

    def __init__(self, *command: str) -> None:
        self.command = command
        self.inputs: list[str] = []
        self.data: list[tuple[str, _native.Data]] = []
        self.folder: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.folder:
            self.folder.cleanup()

    def path(self, name: str) -> str:
        # Importing this takes longer than starting the command does.
        import tempfile

        self.folder = self.folder or tempfile.TemporaryDirectory(prefix="bma-")
        return os.path.join(self.folder.name, name)

    def table(self, name: str, table: Any) -> str:
        """The path of a table, which is written if it is no file yet."""
        if is_path(table):
            return os.fsdecode(table)
        write_table(self.path(name), name, table)
        return self.path(name)

    def _values(self, name: str, value: Any) -> list[object]:
        if name == "samples" and isinstance(value, (list, tuple)):
            sheets = enumerate(value)
            return ["none" if it is None else self.table(f"{name}[{at}]", it) for at, it in sheets]
        if is_path(value) or (name in TABLES and self.command != ("simulate",)):
            return [self.table(name, value)]
        if name in ("time", "perturbed", "overexpressed") and isinstance(value, Iterable):
            raise ValueError(f"{name} is the name of a column of the data, or of samples=")
        if isinstance(value, Mapping):
            return [f"{key}={setting}" for key, setting in value.items()]
        return list(value) if isinstance(value, Iterable) else [value]

    def _reworded(self, message: str, options: Iterable[str]) -> str:
        """With keywords for the options, and the keywords' names for the files that stand in for objects."""
        if self.folder:
            message = message.replace(self.path(""), "")
        message = re.sub(r"--read ([\w:-]+)=(\w+)", r'read={"\1": "\2"}', message)
        for option in sorted(options, key=len, reverse=True):
            pattern = rf"--{option}(?![\w-])(?: <[^>]*>)?(?: (?=[^ ,;)]))?"
            message = re.sub(pattern, option.replace("-", "_") + "=", message)
        return re.sub(r"=(?=(?:or|and|needs|must|need|makes)\b)", "= ", message)

    def run(self, options: Mapping[str, Any]) -> Any:
        known, words = _native.options_of(self.command), ["bma", *self.command]
        check_keywords(options, [option.replace("-", "_") for option in known])
        for name, value in options.items():
            option = "--" + name.replace("_", "-")
            value = value.item() if getattr(value, "shape", None) == () else value
            if value is True:
                words.append(option)
            elif value is not None and value is not False:
                words += [f"{option}={one}" for one in self._values(name, value)]
        words += [f"--read=samples:category={name}" for name in categories(options)]
        display = Display(bool(options.get("quiet")))
        try:
            return _native.call(
                [*words, "--", *self.inputs],
                self.data,
                lambda message: display.say(self._reworded(message, known)),
                display.progress,
            )
        except (ValueError, OSError, MemoryError) as error:
            raise type(error)(self._reworded(str(error), known)) from None
        finally:
            display.clear()

    def result(self, options: Mapping[str, Any]) -> str:
        """Runs the command, and gives the path of what it writes."""
        check_keywords(options, set(options) - {"output", "format"})
        self.run({**options, "output": self.path("result")})
        return self.path("result")

    def frame(self, options: Mapping[str, Any], **how: Any) -> pd.DataFrame:
        return read_frame(self.result(options), **how)


def read_frame(path: str, text: Iterable[str | int] = (), **how: Any) -> pd.DataFrame:
    """A table that the command wrote, whose columns of `text` are never numbers."""
    import pandas as pd

    names = dict.fromkeys(text, lambda name: re.sub(r"^'(?='*[=+@-].)", "", name))
    how = {"keep_default_na": False, "float_precision": "round_trip", "converters": names, **how}
    frame: pd.DataFrame = pd.read_csv(path, sep="\t", **how)
    return frame


def check_keywords(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            import difflib

            hints = (f"; did you mean {it!r}?" for it in difflib.get_close_matches(name, known, 1))
            raise TypeError(f"unexpected keyword argument {name!r}{''.join(hints)}")
