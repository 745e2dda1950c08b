#!/usr/bin/env python3
"""Time bma beside fastBMA, one thread each, and print a Markdown table.

  compare_fastbma.py FASTBMA BMA DATA [CASE ...]

FASTBMA and BMA are the two binaries, and DATA is the folder that BMA_DATA names. The cases are
dream4, workload, bsubtilis, hsmm and reduce; all of them take about ten minutes. Needs numpy.
"""

import gzip
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from timing import Run, compare, median_run, run

Table = list[list[str]]


def read(path: Path) -> Table:
    text = gzip.decompress(path.read_bytes()).decode() if path.suffix == ".gz" else path.read_text()
    return [line.replace('"', "").split("\t") for line in text.splitlines()]


def write(path: Path, table: Table) -> Path:
    path.write_text("".join("\t".join(row) + "\n" for row in table))
    return path


@dataclass
class Comparison:
    fastbma: Path
    bma: Path
    shared: Path
    scratch: Path

    def generate(self, *words: object) -> Path:
        path = self.scratch / "workload.tsv"
        run(sys.executable, self.shared / "tools/make_workload.py", *words, path)
        return path

    def ours(self, path: Path, *options: object) -> Run:
        return median_run(3, self.bma, "infer", path, "--method", "fastbma", *options)

    def per_target(self, work: str, path: Path, first: int, last: int, series: bool) -> None:
        """The search of the same targets. bma also pays its share of preparing all genes."""
        genes = read(path)[0][3 if series else 2 :]
        chosen = genes[first : last + 1]
        command = [self.fastbma, "-m", path, "--noPrune", "--time", "-i", f"{first}:{last}"]
        command += ["-t"] if series else []
        # With next to no window, what remains is fastBMA's own preparation.
        setup = run(*command, "--oddsRatio", 1.001).stated("elapsed time:")
        theirs = run(*command).stated("elapsed time:") - setup
        targets = write(self.scratch / "targets.txt", [[gene] for gene in chosen])
        own = (
            path if series else write(self.scratch / "own.tsv", [r[:1] + r[2:] for r in read(path)])
        )
        done = self.ours(own, "--g", "sqrt", "--targets", targets)
        ours = done.stated("searched in") / len(chosen) + done.stated("prepared in") / len(genes)
        compare(f"{work}, per target (genes {first} to {last})", theirs / len(chosen), ours)

    def steady_states(self, table: Table) -> Path:
        rows = [[row[0], "1", *row[1:]] for row in table[1:]]
        return write(self.scratch / "steady.tsv", [["Name", "replicate", *table[0][1:]], *rows])

    def dream4(self) -> None:
        paths = []
        for network in range(1, 6):
            header, *rows = read(self.shared / f"data/dream4/timeseries_{network}.tsv")
            table, series = [["Name", "replicate", "time", *header[1:]]], 0
            for row in rows:
                if len(row) == 1:
                    series += 1
                else:
                    table.append(
                        [f"s{len(table)}", str(series), row[0].removesuffix(".0"), *row[1:]]
                    )
            paths.append(write(self.scratch / f"dream4_{network}.tsv", table))
        for work, g, bits in [("g = √n", "sqrt", 0), ("g optimised", "optimize", 4)]:
            theirs = ours = 0.0
            for path in paths:
                command = [
                    self.fastbma,
                    "-m",
                    path,
                    "-t",
                    "--noPrune",
                    "--edgeMin",
                    0.01,
                    "-o",
                    bits,
                ]
                theirs += median_run(3, *command).seconds
                ours += self.ours(path, "--g", g).seconds
            compare(f"DREAM4 time series, {work}, whole process", theirs / 5, ours / 5)

    def workload(self) -> None:
        self.per_target(
            "3,556-gene series", self.generate("series", 3556, 97, 6, 1), 100, 109, True
        )

    def bsubtilis(self) -> None:
        table = [
            list(row)
            for row in zip(*read(self.shared / "data/bsubtilis/expression.tsv.gz"), strict=True)
        ]
        self.per_target("B. subtilis, 4,218 candidates", self.steady_states(table), 100, 105, False)

    def hsmm(self) -> None:
        table = read(self.shared / "data/hsmm/expression_log2.tsv.gz")
        self.per_target("hsmm, 9,337 candidates", self.steady_states(table), 100, 101, False)

    def reduce(self) -> None:
        for nodes, edges in [(2000, 20_000), (5000, 100_000)]:
            path = self.generate("graph", nodes, edges, 1)
            theirs = run(self.fastbma, "-e", path, "--edgeMin", 0.0001)
            ours = median_run(5, self.bma, "reduce", path)
            kept = " and ".join(f"{len(one.output.splitlines()):,}" for one in (theirs, ours))
            work = f"reducing {edges:,} edges ({kept} kept), whole process"
            compare(work, theirs.seconds, ours.seconds)


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    fastbma, bma, shared = (Path(word).resolve() for word in sys.argv[1:4])
    print("| work | fastBMA | bma | ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        comparison = Comparison(fastbma, bma, shared, Path(scratch))
        for case in sys.argv[4:] or ["dream4", "workload", "bsubtilis", "hsmm", "reduce"]:
            getattr(comparison, case)()


if __name__ == "__main__":
    main()
