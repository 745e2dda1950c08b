#!/usr/bin/env python3
"""Print the time and peak memory of bma on large inputs, as rows of a Markdown table.

  scaling.py BMA DATA [--beside OTHER_BMA] CASE ...

BMA is the command, and DATA is the folder that BMA_DATA names. OTHER_BMA, such as an earlier
release, takes turns with it. The cases are growth, threads, ranks (with the mpi feature), genomes,
wide, atlas (with anndata and rustscenic), priors, window, bmalr, enumeration and others.
"""

import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from compare_others import regression_table
from timing import Run, run, time_grnboost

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
    builds: list[str]
    shared: Path
    scratch: Path

    def time(
        self, work: str, *options: object, threads: int = 2, ranks: int = 0, runs: int = 1
    ) -> None:
        """Gives each build's best whole process, and its time in the library's inference."""
        launcher = ["mpiexec", "-n", ranks] if ranks else []
        words = [*options, "--threads", threads, "-o", self.scratch / "out"]
        turns = [[run(*launcher, build, *words) for build in self.builds] for _ in range(runs)]
        ours, *others = (min(own) for own in zip(*turns, strict=True))
        cells = [f"{ours.seconds:.3g} s", f"{ours.peak_bytes / 1e6:,.0f} MB"]
        for other in others:
            cells += [f"{other.seconds:.3g} s", f"{other.seconds / ours.seconds:.1f}×"]
            cells += [f"{computing(other) / computing(ours):.1f}×"]
        print(f"| {work} | {threads} | " + " | ".join(cells) + " |", flush=True)

    def simulate(self, genes: int, samples: int, regulators: int) -> Path:
        path = self.scratch / "simulated.tsv"
        shape = ["--genes", genes, "--samples", samples, "--regulators", regulators]
        run(self.builds[0], "simulate", *shape, "--threads", 2, "-o", path)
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
        job = ["infer", self.simulate(4000, 200, 300)]
        for count in (1, 2):
            self.time("4,000 genes, all candidates", *job, threads=count, runs=3)

    def ranks(self) -> None:
        job = ["infer", self.simulate(2000, 200, 200)]
        for count in (1, 2):
            self.time(f"auto, 2,000 genes, ranks {count}", *job, threads=1, ranks=count, runs=3)

    def genomes(self) -> None:
        folder = self.shared / "data/bsubtilis"
        listed = [folder / "expression.tsv.gz", "--regulators", folder / "regulators.txt"]
        self.time("B. subtilis, 239 regulators", "infer", *listed, threads=1, runs=5)
        self.time("3,556-gene series", "infer", self.workload("series", 3556, 97, 6))
        hsmm = self.shared / "data/hsmm/expression_log2.tsv.gz"
        self.time("hsmm, all 9,337 genes", "infer", hsmm)

    def wide(self) -> None:
        job = ["infer", self.simulate(60_000, 200, 1500), "--targets", self.names(100)]
        self.time("60,000 genes × 200 samples, 100 targets, in 4 GB", *job, "--memory", "4GB")

    def atlas(self) -> None:
        path, regulators = self.scratch / "cells.h5ad", self.names(500)
        for cells, threads in [(200_000, 2), (1000, 1)]:
            run(sys.executable, "-c", MAKE_ATLAS, cells, path)
            work = f"{cells:,} cells × 5,000 genes, 500 regulators"
            self.time(work, "infer", path, "--regulators", regulators, threads=threads)
        print(f"| the same, GRNBoost2 | 1 | {time_grnboost(path, regulators):.3g} s |")

    def priors(self) -> None:
        table = regression_table(self.scratch / "table.tsv", 200)
        steady = ["infer", self.shared / "data/dream4/multifactorial_1.tsv"]
        jobs = {"DREAM4 multifactorial": steady, "regression on 200": regression(table)}
        for work, job in jobs.items():
            self.time(f"{work}, fixed g", *job, runs=5)
            self.time(f"{work}, hyper-g", *job, "--g=hyper-g")

    def window(self) -> None:
        options = ["--method=fastbma", "--g=sqrt"]
        series = self.workload("series", 3556, 97, 6)
        self.time("fastbma, 3,556-gene series", "infer", series, *options)
        steady = [self.simulate(3000, 300, 200), "--targets", self.names(100)]
        self.time("fastbma, 100 of 3,000 genes in steady states", "infer", *steady, *options)

    def bmalr(self) -> None:
        def walk(work: str, fan_in: int, *job: object) -> None:
            options = ["--method=bmalr", "--max-fan-in", fan_in]
            self.time(f"bmalr, {work}, fan-in {fan_in}", "infer", *job, *options, threads=1, runs=3)

        walk("100 genes", 4, self.shared / "data/dream4/multifactorial_1.tsv")
        walk("100 knock-outs", 3, self.shared / "suite/dream4_knockout_1/expression.tsv.gz")
        data = self.simulate(1643, 805, 195)
        walk("1,643 genes, 195 regulators", 3, data, "--regulators", self.names(195))
        walk("1,643 genes, best 60 candidates", 3, data, "--top-candidates", 60)
        series = self.workload("series", 400, 20, 6)
        walk("series of 400 genes, 100 regulators", 3, series, "--regulators", self.names(100))

    def enumeration(self) -> None:
        job = regression(regression_table(self.scratch / "table.tsv", 22))
        self.time("all 2²² models", *job, threads=1, runs=5)

    def others(self) -> None:
        """Kinds of input that nothing was tuned to."""
        folder = self.shared / "suite/saureus_precise"
        self.time("S. aureus, all candidates", "infer", folder / "expression.tsv.gz")
        listed = ["--regulators", self.names(100)]
        for work, shape in {
            "2,000 genes in 30 series": "--genes 2000 --series 30",
            "8,000 cells × 3,000 genes": "--genes 3000 --samples 8000 --counts 0.5",
            "1,000 genes, 300 knock-outs": "--genes 1000 --samples 400 --knockouts 300",
        }.items():
            path = self.scratch / "other.tsv"
            run(self.builds[0], "simulate", *shape.split(), "--regulators=100", "-o", path)
            self.time(f"{work}, 100 regulators", "infer", path, *listed)


def regression(table: Path) -> list[object]:
    return ["regress", table, "--response=y"]


def computing(done: Run) -> float:
    """Without reading and writing, where the command says how long those took."""
    if "searched in" not in done.log:
        return done.seconds
    return done.stated("prepared in") + done.stated("searched in")


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    builds, cases = sys.argv[1:2], sys.argv[3:]
    if cases[0] == "--beside":
        builds, cases = [*builds, cases[1]], cases[2:]
    with tempfile.TemporaryDirectory() as scratch:
        for case in cases:
            getattr(Scaling(builds, Path(sys.argv[2]), Path(scratch)), case)()


if __name__ == "__main__":
    main()
