#!/usr/bin/env python3
"""Print the time and peak memory of bma on large inputs, as rows of a Markdown table.

  scaling.py BMA DATA CASE ...

BMA is the command, and DATA is the folder that BMA_DATA names. The cases are growth, threads, ranks
(with the mpi feature), genomes, wide, atlas (with anndata and rustscenic) and bmalr.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import median_run, run, time_grnboost

MAKE_ATLAS = """
import sys, anndata, numpy as np, pandas as pd
from scipy import sparse
cells, random = int(sys.argv[1]), np.random.default_rng(1)
loadings = random.normal(0, 0.2, (10, 5000)).astype("f4")
parents, blocks = random.integers(500, size=4500), []
for _ in range(cells // 1000):
    level = random.standard_normal((1000, 5000), "f4")
    level += random.standard_normal((1000, 10), "f4") @ loadings
    level[:, 500:] = 0.8 * level[:, 500:] + 0.6 * level[:, parents]
    blocks.append(sparse.csr_matrix(np.maximum(level - 1.5, 0)))
genes = pd.DataFrame(index=[f"G{gene + 1}" for gene in range(5000)])
anndata.AnnData(sparse.vstack(blocks, format="csr"), var=genes).write_h5ad(sys.argv[2])
"""


@dataclass
class Scaling:
    bma: str
    shared: Path
    scratch: Path

    def time(
        self, work: str, *options: object, threads: int = 2, ranks: int = 0, runs: int = 1
    ) -> None:
        launcher = ["mpiexec", "-n", ranks] if ranks else []
        output = ["-o", self.scratch / "out"]
        done = median_run(runs, *launcher, self.bma, *options, "--threads", threads, *output)
        print(f"| {work} | {done.seconds:.3g} s | {done.peak_bytes / 1e6:,.0f} MB |", flush=True)

    def simulate(self, genes: int, samples: int, regulators: int) -> Path:
        path = self.scratch / "simulated.tsv"
        shape = ["--genes", genes, "--samples", samples, "--regulators", regulators]
        run(self.bma, "simulate", *shape, "--threads", 2, "-o", path)
        return path

    def names(self, count: int) -> Path:
        path = self.scratch / f"names{count}.txt"
        path.write_text("".join(f"G{gene + 1}\n" for gene in range(count)))
        return path

    def workload(self, *words: object) -> Path:
        path = self.scratch / "workload.tsv"
        run(sys.executable, self.shared / "tools/make_workload.py", *words, 1, path)
        return path

    def growth(self) -> None:
        for genes, samples in [(2000, 200), (20_000, 200), (2000, 2000)]:
            data, work = (
                self.simulate(genes, samples, 200),
                f"{genes:,} genes × {samples:,} samples",
            )
            self.time(f"{work}, 200 regulators", "infer", data, "--regulators", self.names(200))
        for nodes, edges in [(5000, 100_000), (20_000, 1_000_000)]:
            self.time(f"reducing {edges:,} edges", "reduce", self.workload("graph", nodes, edges))

    def threads(self) -> None:
        series = ["infer", self.workload("series", 3556, 97, 6), "--targets", self.names(800)]
        steady = ["infer", self.shared / "data/dream4/multifactorial_1.tsv"]
        for count in (1, 2):
            window = [*series, "--method", "fastbma", "--g", "sqrt"]
            self.time(
                f"fastbma, 800 of 3,556 genes, threads {count}", *window, threads=count, runs=3
            )
            walk = [*steady, "--method", "bmalr", "--max-fan-in", 4]
            self.time(f"bmalr, 100 genes, fan-in 4, threads {count}", *walk, threads=count, runs=3)

    def ranks(self) -> None:
        job = ["infer", self.simulate(2000, 200, 200)]
        for count in (1, 2):
            self.time(f"auto, 2,000 genes, ranks {count}", *job, threads=1, ranks=count, runs=3)

    def genomes(self) -> None:
        series = ["infer", self.workload("series", 3556, 97, 6)]
        self.time("3,556-gene series, auto", *series)
        self.time("3,556-gene series, fastbma, g = √n", *series, "--method=fastbma", "--g=sqrt")
        self.time("hsmm, auto", "infer", self.shared / "data/hsmm/expression_log2.tsv.gz")

    def wide(self) -> None:
        job = ["infer", self.simulate(60_000, 200, 1500), "--targets", self.names(200)]
        self.time("60,000 genes × 200 samples, 200 targets, 4 GB budget", *job, "--memory", "4GB")

    def atlas(self) -> None:
        path, regulators = self.scratch / "cells.h5ad", self.names(500)
        for cells, threads in [(200_000, 2), (1000, 1)]:
            run(sys.executable, "-c", MAKE_ATLAS, cells, path)
            work = f"{cells:,} cells × 5,000 genes, 500 regulators, threads {threads}"
            self.time(work, "infer", path, "--regulators", regulators, threads=threads)
        print(f"| the same, GRNBoost2 | {time_grnboost(path, regulators):.3g} s | |")

    def bmalr(self) -> None:
        job = ["infer", self.simulate(1643, 805, 195), "--regulators", self.names(195)]
        for fan_in in (2, 3):
            work = f"bmalr, 1,643 genes × 805 samples, 195 regulators, fan-in {fan_in}, threads 1"
            self.time(work, *job, "--method", "bmalr", "--max-fan-in", fan_in, threads=1)


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        for case in sys.argv[3:]:
            getattr(Scaling(sys.argv[1], Path(sys.argv[2]), Path(scratch)), case)()


if __name__ == "__main__":
    main()
