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
    return index.dtype.kind not in "iu"


def categories(options: Mapping[str, Any]) -> list[str]:
    """The covariates that are categorical in the DataFrame of samples, which a file cannot say."""
    sheet: Any = options.get("samples")
    names = options.get("covariates")
    if not is_frame(sheet) or names is None:
        return []
    names = names.split(",") if isinstance(names, str) else names
    return [name for name in names if name in sheet and sheet[name].dtype == "category"]


def _is_several(value: Any) -> bool:
    return isinstance(value, Iterable) and not is_path(value)


def _beside(key: object, value: Any) -> Iterable[Iterable[object]]:
    """The rows of one entry of a dict: a value, targets, or targets with their weights."""
    if hasattr(value, "items"):
        return [(key, target, weight) for target, weight in value.items()]
    value = getattr(value, "targets", value)
    return [(key, one) for one in (value if _is_several(value) else [value])]


def _rows(name: str, items: Any) -> Iterable[Iterable[object]]:
    if isinstance(items, Mapping):
        return [row for key, value in items.items() for row in _beside(key, value)]
    if not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a path, a list or a DataFrame, not {type(items).__name__}")
    rows = items.tolist() if hasattr(items, "tolist") else list(items)
    # Without a header, a first gene such as SRC could pass for one.
    return rows if all(map(_is_several, rows)) else [["gene"], *([gene] for gene in rows)]


def write_table(path: str, name: str, table: Any) -> None:
    """Takes a Network, a DataFrame, a Series, a dict, tuples, or names."""
    is_sheet, is_series = (
        name.startswith("samples"),
        hasattr(table, "to_frame") and hasattr(table, "iloc"),
    )
    if is_series and (is_sheet or table.index.nlevels > 1):
        table = table.to_frame()
    if hasattr(table, "_edges"):
        table.save(path, format="tsv")
    elif is_frame(table):
        how = {"index": is_sheet or has_names(table.index), "header": has_names(table.columns)}
        table.to_csv(path, sep="\t", quoting=csv.QUOTE_NONNUMERIC, **how)
    elif is_sheet:
        raise TypeError(f"samples must be a path or a DataFrame, not {type(table).__name__}")
    else:
        rows = _rows(name, table.to_dict() if is_series and has_names(table.index) else table)
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="\t", quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
