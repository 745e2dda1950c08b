#!/usr/bin/env python3
"""Compare two builds of the command, side by side on one thread: their results and their times.

  compare_release.py OLD_BMA NEW_BMA DATA [WORD...]

DATA is the folder that BMA_DATA names. With words, only the rows whose names hold one are run.
"""

import sys
import tempfile
from pathlib import Path

from timing import Run, run


def probabilities(result: Run) -> dict[tuple[str, str], float]:
    rows = (line.split("\t") for line in result.output.splitlines()[1:])
    return {(row[0], row[1]): float(row[2]) for row in rows}


def compare(name: str, builds: list[str], options: list[object]) -> None:
    """Alternates between the builds for about ten seconds, and takes each one's best time."""
    runs: list[list[Run]] = [[], []]
    while sum(result.seconds for results in runs for result in results) < 10 and len(runs[0]) < 30:
        for build, results in zip(builds, runs, strict=True):
            results.append(run(build, "infer", *options))
    old, new = map(min, runs)
    before, after = probabilities(old), probabilities(new)
    change = max(abs(before.get(edge, 0) - after.get(edge, 0)) for edge in before | after)
    times = f"{old.seconds:.3g} s | {new.seconds:.3g} s | {old.seconds / new.seconds:.2f}×"
    print(f"| {name} | {change:.0e} | {times} |", flush=True)


def inputs(bma: str, shared: Path, scratch: Path) -> dict[str, list[object]]:
    def listed(folder: Path, file: str = "expression.tsv.gz") -> list[object]:
        return [folder / file, "--regulators", folder / "regulators.txt"]

    def simulated(name: str, regulators: int, *options: object) -> list[object]:
        (scratch / name).mkdir()
        run(bma, "simulate", "--regulators", regulators, *options, "-o", scratch / name / "x.tsv")
        names = "".join(f"G{gene + 1}\n" for gene in range(regulators))
        (scratch / name / "regulators.txt").write_text(names)
        return listed(scratch / name, "x.tsv")

    data, suite = shared / "data", shared / "suite"
    yeast = [data / "yeast100/timeseries.tsv", "--priors", data / "yeast100/priors_list.tsv"]
    return {
        "DREAM4 series": [data / "dream4/timeseries_1.tsv", "--self-edges"],
        "DREAM4 steady states": [data / "dream4/multifactorial_1.tsv"],
        "DREAM4 knock-outs": [suite / "dream4_knockout_1/expression.tsv.gz"],
        "yeast, priors, residuals, top 20": [*yeast, "--residuals", "--top-candidates", 20],
        "E. coli, top 30": [*listed(data / "ecoli", "expression.tsv"), "--top-candidates", 30],
        "simulated series": simulated("series", 60, "--genes", 1000, "--series", 12),
        "simulated steady states": simulated("steady", 150, "--genes", 1500, "--samples", 150),
        "simulated, streamed": simulated("long", 40, "--genes", 900, "--samples", 40000),
    }


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    builds, words = sys.argv[1:3], sys.argv[4:]
    print("| work | largest change | old | new | speed |")
    with tempfile.TemporaryDirectory() as scratch:
        for name, options in inputs(builds[1], Path(sys.argv[3]), Path(scratch)).items():
            for method in ["auto", "fastbma", "bmalr"]:
                row = f"{name}, {method}"
                if not words or any(word in row for word in words):
                    compare(row, builds, [*options, "--method", method])


if __name__ == "__main__":
    main()
