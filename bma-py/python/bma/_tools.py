"""Judging networks, simulating data and plain regressions."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from ._call import Call, read_frame

if TYPE_CHECKING:
    import pandas as pd

    from ._options import Table


class Simulated(NamedTuple):
    """Data with a row per sample, the true edges, the regulators, and the signed edges into some genes."""

    expression: pd.DataFrame
    edges: pd.DataFrame
    regulators: list[str]
    known: pd.DataFrame


def simulate(**options: Any) -> Simulated:
    """Simulates expression data from a random network. The keywords are the options of `bma simulate`.

    >>> simulate(genes=20, series=3, points=5).expression.shape
    (15, 22)
    """
    with Call("simulate") as call:
        files = {name: call.path(name) for name in ["gold", "list", "known"]}
        expression = call.frame({**options, **files}, index_col=0)
        with open(files["list"], encoding="utf-8") as names:
            regulators = names.read().split()
        return Simulated(
            expression, read_frame(files["gold"]), regulators, read_frame(files["known"])
        )


def assess(edges: Table, gold: Table, **options: Any) -> dict[str, Any]:
    """Judges a network, or any tool's scored edges, against the true edges `gold`.

    It gives the fields of `bma assess --json`, whose options are the keywords.

    >>> assess([("A", "B", 0.9), ("B", "C", 0.2)], [("A", "B"), ("A", "C")])["average_precision"] > 0.5
    True
    """
    with Call("assess") as call:
        call.inputs.append(call.table("edges", edges))
        with open(call.result({**options, "gold": gold, "json": True}), "rb") as file:
            return dict(json.load(file))


def regress(table: Table, response: str, **options: Any) -> pd.DataFrame:
    """Averages the linear regressions of one column on subsets of the others.

    It gives each variable's inclusion probability, mean and standard deviation or, with `predict`, a
    prediction for each row of that table. The keywords are the options of `bma regress`.

    >>> regress(simulate(genes=6).expression, "G6", quiet=True).columns.tolist()
    ['variable', 'inclusion', 'mean', 'sd']
    """
    with Call("regress") as call:
        call.inputs.append(call.table("table", table))
        return call.frame({**options, "response": response}, text=["variable"])
