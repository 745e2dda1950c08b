"""Lists and small data frames as the tables that the library reads."""

import csv
import os
from collections.abc import Iterable, Mapping
from typing import Any


def is_path(value: Any) -> bool:
    return isinstance(value, (str, bytes, os.PathLike))


def is_frame(value: Any) -> bool:
    """Whether it is a DataFrame of pandas, which need not be installed."""
    return hasattr(value, "iloc") and hasattr(value, "columns")


def has_names(index: Any) -> bool:
    """Whether an index names its rows, and does not only number them."""
    return index.dtype.kind not in "iu" or index.name is not None


def _rows(name: str, items: Any) -> Iterable[Iterable[object]]:
    if isinstance(items, Mapping):
        return [
            (key, one)
            for key, value in items.items()
            for one in (value if isinstance(value, Iterable) and not is_path(value) else [value])
        ]
    if not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a path, a list or a DataFrame, not {type(items).__name__}")
    rows = list(items)
    if all(isinstance(row, Iterable) and not is_path(row) for row in rows):
        return rows
    # Without a header, a first gene such as SRC could pass for one.
    return [["gene"], *([gene] for gene in rows)]


def write_table(path: str, name: str, table: Any) -> None:
    """Takes a Network, a DataFrame, a Series, a dict of values or of lists, tuples, or names."""
    if hasattr(table, "_edges"):
        table.save(path, format="tsv")
    elif is_frame(table):
        # In a sheet of one column, an empty cell would be a blank line.
        with_index = has_names(table.index) or (name.startswith("samples") and table.shape[1] == 1)
        how = {"index": with_index, "header": has_names(table.columns)}
        table.to_csv(path, sep="\t", quoting=csv.QUOTE_NONNUMERIC, **how)
    elif hasattr(table, "iloc") and has_names(table.index):
        write_table(path, name, table.to_dict())
    else:
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="\t", quoting=csv.QUOTE_NONNUMERIC).writerows(
                _rows(name, table)
            )
