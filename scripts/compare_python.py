#!/usr/bin/env python3
"""Time the Python package beside the command, on two threads, and print a Markdown table.

  compare_python.py BMA SHARED

BMA is the command, and SHARED is the folder that BMA_DATA names. Needs the package, anndata and
scipy, and Linux for the memory.
"""

import sys
import tempfile
from pathlib import Path

import anndata
import numpy as np
from scipy import sparse

from timing import median_run, run

PYTHON = """
import re, sys, time, anndata, bma, pandas
path, regulators = sys.argv[1], sys.argv[2:] and open(sys.argv[2]).read().split() or None
is_table = not path.endswith(".h5ad")
data = pandas.read_csv(path, sep="\\t") if is_table else anndata.read_h5ad(path)
status = lambda key: int(re.search(key + r":\\s*(\\d+)", open("/proc/self/status").read())[1])
open("/proc/self/clear_refs", "w").write("5")
before, start = status("VmRSS"), time.perf_counter()
bma.infer(data, regulators, threads=2, quiet=True).to_pandas()
print("took", time.perf_counter() - start, "s", file=sys.stderr)
print((status("VmHWM") - before) * 1024 // 10**6)
"""


def write_cells(folder: Path, cells: int, genes: int, regulators: int) -> list[Path]:
    """Sparse counts as float32 CSR, of which a tenth are not zero, and a list of regulators."""
    random = np.random.default_rng(0)
    parents = random.integers(regulators, size=genes)
    parents[:regulators] = range(regulators)
    blocks = []
    for _ in range(0, cells, 1000):
        levels = np.exp(0.7 * random.normal(size=(1000, regulators)))
        blocks.append(
            sparse.csr_matrix(random.poisson(0.09 * levels[:, parents]).astype("float32"))
        )
    data = anndata.AnnData(sparse.vstack(blocks, format="csr"))
    data.var_names = [f"G{gene}" for gene in range(genes)]
    data.write_h5ad(folder / "cells.h5ad")
    (folder / "regulators.txt").write_text("\n".join(data.var_names[:regulators]))
    return [folder / "cells.h5ad", folder / "regulators.txt"]


def compare(work: str, repeats: int, bma: str, files: list[Path]) -> None:
    listed = [word for path in files[1:] for word in ["--regulators", path]]
    command = median_run(repeats, bma, "infer", files[0], *listed, "--threads=2").seconds
    runs = [run(sys.executable, "-c", PYTHON, *files) for _ in range(repeats)]
    python = sorted(it.stated("took") for it in runs)[repeats // 2]
    cells = [work, f"{command:.3g} s", f"{python:.3g} s", f"{python / command:.2f}"]
    print("| " + " | ".join([*cells, f"{runs[0].output.strip()} MB"]) + " |", flush=True)


def main(scratch: Path, bma: str, data: Path) -> None:
    print("| work | command | Python | ratio | memory above the data |\n|---|---|---|---|---|")
    examples = Path(__file__).parents[1] / "examples/data"
    compare("the bundled series, 30 genes", 7, bma, [examples / "timeseries.tsv"])
    compare("DREAM4 series, 100 genes", 5, bma, [data / "dream4/timeseries_1.tsv"])
    compare(
        "E. coli, DataFrame", 5, bma, [data / "ecoli/expression.tsv", data / "ecoli/regulators.txt"]
    )
    compare("5,000 cells × 2,000 genes, CSR", 3, bma, write_cells(scratch, 5000, 2000, 200))
    compare("200,000 cells × 5,000 genes, CSR", 1, bma, write_cells(scratch, 200_000, 5000, 500))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1], Path(sys.argv[2]) / "data")
