#!/usr/bin/env python3
"""Print the accuracy tables of docs/accuracy.md.

  accuracy.py BMA DATA

BMA is the command, and DATA is the folder that BMA_DATA names.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

STEADY_PARTS = ["hidden-factors", "ridge", "activity", "shared-directions"]
PARTS = ["square-root", "hidden-inputs", "hubs", "tempering", "heavy-tails", *STEADY_PARTS]


@dataclass
class Case:
    expression: Path
    gold: Path
    regulators: Path | None = None

    def assess(self, bma: str, options: list[str]) -> dict[str, Any]:
        listed = ["--regulators", str(self.regulators)] if self.regulators else []
        infer = [bma, "infer", str(self.expression), "-q", "--min-probability", "0"]
        edges = subprocess.check_output([*infer, *listed, *options])
        assess = [bma, "assess", "-", "--gold", str(self.gold), "--json", *listed]
        return dict(json.loads(subprocess.check_output(assess, input=edges)))


def data_sets(bma: str, data: Path, scratch: Path) -> dict[str, list[Case]]:
    def dream4(kind: str) -> list[Case]:
        stems = [data / f"dream4/{kind}_{number}" for number in range(1, 6)]
        return [Case(Path(f"{stem}.tsv"), Path(f"{stem}_gold.tsv")) for stem in stems]

    def real(name: str, file: str = "expression.tsv") -> list[Case]:
        regulators = data / name / "regulators.txt"
        listed = regulators if regulators.exists() else None
        return [Case(data / name / file, data / name / "gold.tsv", listed)]

    def simulated(name: str, *options: str) -> list[Case]:
        case = Case(scratch / f"{name}.tsv", scratch / f"{name}_gold.tsv")
        files = ["-o", str(case.expression), "--gold", str(case.gold)]
        subprocess.check_call([bma, "simulate", "--genes", "200", *options, *files])
        return [case]

    return {
        "DREAM4 series": dream4("timeseries"),
        "DREAM4 multifactorial": dream4("multifactorial"),
        "B. subtilis": real("bsubtilis", "expression.tsv.gz"),
        "E. coli": real("ecoli"),
        "Sachs": real("sachs"),
        "simulated series": simulated("series", "--series", "10"),
        "simulated steady states": simulated("steady", "--samples", "200"),
    }


def scores(found: list[Any]) -> str:
    means = (statistics.mean(one[key] for one in found) for key in ["average_precision", "auroc"])
    return " / ".join(f"{mean:.3f}" for mean in means)


def share_true(found: list[Any], low: float, high: float) -> str:
    bins = [b for one in found for b in one["calibration"]["bins"] if low <= b["from"] < high]
    pairs, true = (sum(b[key] for b in bins) for key in ["pairs", "true_edges"])
    return f"{true / pairs:.0%} of {pairs:,}" if pairs else ""


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    bma = sys.argv[1]
    with tempfile.TemporaryDirectory() as scratch:
        sets = data_sets(bma, Path(sys.argv[2]) / "data", Path(scratch))

        def run(label: str, *options: str) -> list[list[Any]]:
            found = [[case.assess(bma, [*options]) for case in cases] for cases in sets.values()]
            row(label, *map(scores, found))
            return found

        rule = ["---"] * (len(sets) + 1)
        row("", *sets)
        row(*rule)
        default = run("**auto**")
        for part in PARTS:
            run(f"without {part}", "--without", part)
        run("fastbma", "--method", "fastbma")
        run("bmalr", "--method", "bmalr")
        print()
        row("probability", *sets)
        row(*rule)
        for low, high in [(0.9, 1.0), (0.5, 0.9), (0.1, 0.5), (0.0, 0.1)]:
            row(
                f"{low} to {high}",
                *(share_true(found, low - 1e-9, high - 1e-9) for found in default),
            )


if __name__ == "__main__":
    main()
