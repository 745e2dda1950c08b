#!/usr/bin/env python3
"""Check the `bma` command's formats against pandas, networkx, anndata, scipy and openpyxl.

Usage: check_formats.py PATH_TO_BMA
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import anndata
import networkx as nx
import numpy as np
import pandas as pd
from scipy import io, sparse

GENES = ["1-Mar", "NA", "7157", 'a "b", c', "<x>&y", "#β"]
Edges = dict[tuple[str, str], float]


def infer(bma: str, source: Path, output: Path, form: str) -> Path:
    options = ["--method", "bmalr", "--min-probability", "0", "--format", form, "-o", str(output)]
    subprocess.run([bma, "infer", str(source), *options], check=True, stderr=subprocess.DEVNULL)
    return output


def table(path: Path, columns: list[str], sep: str = "\t", header: bool = True) -> Edges:
    frame = pd.read_csv(
        path, sep=sep, dtype=str, keep_default_na=False, names=None if header else columns
    )
    return {(a, b): float(score) for a, b, score in frame[columns].itertuples(index=False)}


def require(name: str, found: Edges, expected: Edges) -> None:
    if found.keys() != expected.keys() or any(abs(found[e] - expected[e]) > 1e-9 for e in found):
        sys.exit(f"{name}: differs from the TSV")
    print(f"{name}: {len(found)} edges agree")


def write_inputs(counts: pd.DataFrame, folder: Path) -> list[Path]:
    counts.to_excel(folder / "counts.xlsx")
    for name, kind in [("dense", np.array), ("csr", sparse.csr_matrix), ("csc", sparse.csc_matrix)]:
        data = anndata.AnnData(counts)
        data.X = kind(counts.to_numpy(np.float32))
        data.write_h5ad(folder / f"{name}.h5ad", compression="gzip")
    io.mmwrite(folder / "matrix.mtx", sparse.coo_matrix(counts.to_numpy().T))
    (folder / "genes.tsv").write_text("".join(f"{g}\t{g}\n" for g in GENES), encoding="utf-8")
    (folder / "barcodes.tsv").write_text("\n".join(counts.index))
    return [folder / "counts.xlsx", *sorted(folder.glob("*.h5ad")), folder / "matrix.mtx"]


def main(bma: str, folder: Path) -> None:
    values = np.random.default_rng(1).poisson(1.5, (60, len(GENES)))
    cells = pd.Index([f"c{cell}" for cell in range(len(values))], name="cell")
    counts = pd.DataFrame(values, index=cells, columns=GENES)
    source = folder / "counts.csv"
    counts.to_csv(source)

    def output(form: str) -> Path:
        return infer(bma, source, folder / f"edges.{form}", form)

    full = ["regulator", "target", "probability"]
    expected = table(output("tsv"), full)
    if {regulator for regulator, _ in expected} != set(GENES):
        sys.exit("tsv: the genes' names have changed")
    require("csv", table(output("csv"), full, sep=","), expected)
    require("dream", table(output("dream"), full, header=False), expected)
    for form, columns in [
        ("beeline", ["Gene1", "Gene2", "EdgeWeight"]),
        ("pyscenic", ["TF", "target", "importance"]),
    ]:
        scores = table(output(form), columns)
        require(form, {edge: -np.expm1(-score) for edge, score in scores.items()}, expected)
    graph = nx.read_graphml(output("graphml"))
    graph = nx.relabel_nodes(graph, nx.get_node_attributes(graph, "name"))
    require("graphml", nx.get_edge_attributes(graph, "probability"), expected)
    edges = json.loads(output("json").read_bytes())["edges"]
    require("json", {(e["regulator"], e["target"]): e["probability"] for e in edges}, expected)
    for path in write_inputs(counts, folder):
        require(path.name, table(infer(bma, path, folder / "other.tsv", "tsv"), full), expected)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
