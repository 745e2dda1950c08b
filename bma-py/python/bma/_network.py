"""Networks, and what can be made of them."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from . import _native
from ._call import Call, check_keywords, read_frame
from ._native import Picture
from ._tables import has_names, is_frame, is_path

if TYPE_CHECKING:
    import pandas as pd

    from ._options import Path, Table


class Report(dict[str, Any]):
    """What a run chose and left out: the fields of `--report`. It prints as the run's summary."""

    def __init__(self, fields: str, text: str) -> None:
        super().__init__(json.loads(fields))
        self._text = text

    def __repr__(self) -> str:
        return self._text


class Regulon(NamedTuple):
    """A regulator's targets, best first, and the sum of the probabilities of its edges in the network."""

    targets: list[str]
    expected_targets: float


def _as_json(cuts: dict[str, Any]) -> str:
    check_keywords(cuts, ["min_probability", "fdr", "top_per_target", "top_per_regulator", "top"])
    return json.dumps(cuts, default=lambda number: number.item(), allow_nan=False)


class Network:
    """Directed edges between genes, best first. `infer` and `read_network` make one, and it pickles.

    >>> import bma
    >>> network = bma.read_network([("A", "B", 0.9), ("B", "C", 0.8), ("A", "C", 0.6)])
    >>> network.reduce().regulons()["A"].targets
    ['B']
    >>> network.cut(top=1)
    <Network of 1 edges among 3 genes>
    """

    def __init__(self, edges: _native.Network, report: Report | None = None) -> None:
        self._edges = edges
        self.report = report
        """Of the run that inferred it; None for a network that was read."""

    @classmethod
    def empty(cls) -> Network:
        """A network of no genes."""
        return cls(_native.Network())

    @property
    def genes(self) -> list[str]:
        """The genes' names, those without an edge included."""
        return self._edges.genes()

    def __len__(self) -> int:
        return len(self._edges)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Network) and self._edges == other._edges

    def __repr__(self) -> str:
        return f"<Network of {len(self):,} edges among {len(self.genes):,} genes>"

    def __getstate__(self) -> tuple[bytes, Report | None]:
        return self._edges.stored(), self.report

    def __setstate__(self, state: tuple[bytes, Report | None]) -> None:
        self._edges, self.report = _native.Network.restore(state[0]), state[1]

    def _columns(self) -> dict[str, Any]:
        import numpy as np

        columns, genes = dict(self._edges.columns()), np.array(self.genes, dtype=object)
        return columns | {end: genes[columns[end]] for end in ["regulator", "target"]}

    def to_pandas(self, format: str | None = None) -> pd.DataFrame:
        """A row per edge, with the command's columns, or with those of "pyscenic" or "beeline"."""
        import pandas as pd

        if format is None:
            return pd.DataFrame(self._columns())
        if format not in ("pyscenic", "beeline"):
            raise ValueError(f'the format must be "pyscenic" or "beeline", not {format!r}')
        with Call() as scratch:
            self.save(scratch.path("edges"), format)
            return read_frame(scratch.path("edges"), text=[0, 1])

    def to_networkx(self) -> Any:
        """A `networkx.DiGraph` of all genes, whose edges have the other columns as attributes."""
        import networkx

        columns = {name: values.tolist() for name, values in self._columns().items()}
        ends = columns.pop("regulator"), columns.pop("target")
        facts = (
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        )
        graph = networkx.DiGraph()
        graph.add_nodes_from(self.genes)
        graph.add_edges_from(zip(*ends, facts, strict=True))
        return graph

    def to_scipy(self, column: str = "probability") -> Any:
        """A `scipy.sparse.csr_array` with a row per regulator and a column per target, both as in `genes`."""
        from scipy.sparse import csr_array

        columns, size = dict(self._edges.columns()), len(self.genes)
        ends = columns.pop("regulator"), columns.pop("target")
        if column not in columns:
            raise ValueError(f"there is no column {column!r}; there are: {', '.join(columns)}")
        return csr_array((columns[column], ends), shape=(size, size))

    def cut(
        self,
        *,
        min_probability: float | None = None,
        fdr: float | None = None,
        top_per_target: int | None = None,
        top_per_regulator: int | None = None,
        top: int | None = None,
        new: bool = False,
    ) -> Network:
        """Applies the cuts that are given, in this order. `new` first leaves out the known edges."""
        cuts = {"min_probability": min_probability, "fdr": fdr, "top": top}
        cuts |= {"top_per_target": top_per_target, "top_per_regulator": top_per_regulator}
        known = dict(self._edges.columns()).get("known") if new else None
        if new and known is None:
            raise ValueError("new needs a network that was inferred with known edges")
        whole = self if known is None else self.filter(~known)
        return Network(whole._edges.cut(_as_json(cuts)), self.report)

    def filter(self, kept: Any) -> Network:
        """Keeps the edges that are true in a mask over the rows of `to_pandas`."""
        import numpy as np

        mask = np.asarray(kept.sort_index() if hasattr(kept, "sort_index") else kept)
        if mask.dtype != bool and mask.size > 0:
            raise TypeError(f"the mask must be of booleans, not {mask.dtype}")
        return Network(self._edges.filter(mask.tobytes()), self.report)

    def reduce(self, **options: Any) -> Network:
        """Removes the edges that a more probable path explains; see `bma.reduce`."""
        return reduce(self, **options)

    def regulons(self, **cuts: float) -> dict[str, Regulon]:
        """Each regulator's likely targets, or those that `cuts` keep; the most expected targets first."""
        regulons = self._edges.regulons(_as_json(cuts))
        return {name: Regulon(targets, expected) for name, expected, targets in regulons}

    def save(self, path: Path, format: str | None = None) -> None:
        """Writes a file, whole or not at all, in the `format` that is given or that its extension names."""
        self._edges.save(os.fspath(path), format)

    def _plot(self, kind: str, options: dict[str, Any]) -> Picture:
        with Call("plot", kind) as call:
            call.inputs.append(call.table("network", self))
            picture: Picture = call.run(options)
        return picture

    def plot(
        self, gene: str | None = None, *, top: int | None = None, title: str | None = None
    ) -> Picture:
        """Draws the `top` edges of the network, or those around one gene."""
        return self._plot("network", {"gene": gene, "top": top, "title": title})

    def plot_regulon(
        self, regulator: str, *, top: int | None = None, title: str | None = None
    ) -> Picture:
        """Draws a regulator's `top` known targets beside its `top` new ones."""
        return self._plot("regulon", {"regulator": regulator, "top": top, "title": title})


def read_network(edges: Table, **options: Any) -> Network:
    """A saved network, or any edges with probabilities. The keywords are the options of `bma cut`.

    >>> len(read_network([("GAL4", "GAL1", 0.99), ("GAL80", "GAL4", 0.4)], min_probability=0.5))
    1
    """
    with Call("cut") as call:
        call.inputs.append(call.table("edges", edges))
        return Network(call.run({"quiet": True, **options})[0])


@overload
def reduce(edges: Network, **options: Any) -> Network: ...
@overload
def reduce(edges: pd.DataFrame | Path | list[Any], **options: Any) -> pd.DataFrame: ...
def reduce(edges: Table, **options: Any) -> Network | pd.DataFrame:
    """Removes the edges that a more probable path explains, from any tool's weighted edge list.

    The keywords are the options of `bma reduce`. Scores that are not probabilities need `rescale`.

    >>> import pandas as pd
    >>> edges = pd.DataFrame({"TF": ["A", "B", "A"], "target": ["B", "C", "C"], "importance": [9, 8, 2]})
    >>> reduce(edges, rescale="max", quiet=True).index.tolist()
    [0, 1]
    """
    marks = [name for name in ["mark", "explain"] if options.get(name)]
    if isinstance(edges, Network) and marks:
        raise TypeError(f"{marks[0]} needs a DataFrame, such as network.to_pandas()")
    if not isinstance(edges, Network) and not is_frame(edges):
        import pandas as pd

        edges = pd.DataFrame(_native.scores_in(edges) if is_path(edges) else list(edges))
    if is_frame(edges) and not has_names(edges.columns):
        edges = edges.rename(columns=dict(enumerate(["regulator", "target", "score"])))
    with Call("reduce") as call:
        call.inputs.append(call.table("edges", edges))
        if marks:
            return call.frame(options, text=[0, 1]).set_axis(edges.index)
        with open(call.result({**options, "mark": True}), "rb") as file:
            ends = (line.rstrip()[-3:].strip() for line in file)
            kept = [end == b"no" for end in ends if end in (b"no", b"yes")]
    result: Network | pd.DataFrame = edges[kept] if is_frame(edges) else edges.filter(kept)
    return result
