#!/usr/bin/env python3
"""Print the accuracy tables of docs/accuracy.md.

  accuracy.py BMA SHARED [OTHER_BMA]

BMA is the command, and SHARED is the folder that BMA_DATA names. OTHER_BMA, such as an earlier
release, gets a column beside it.
"""

import gzip
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import traps

PARTS = ["square-root", "hidden-inputs", "hubs", "tempering", "heavy-tails"]
PARTS += ["hidden-factors", "ridge"]
SIMULATIONS = {
    "series": "--series 10",
    "steady states": "--samples 200",
    "1,000 steady states": "--samples 1000",
    "counts": "--samples 1000 --counts 5",
    "sparse counts": "--samples 10000 --counts 0.5",
    "batches": "--samples 200 --batches 4",
    "activity apart from mRNA": "--samples 200 --activity 0.4",
    "a quarter unlisted": "--samples 200 --unlisted 0.25",
    "slow series": "--series 10 --interval 4",
    "Perturb-seq": "--genes 2000 --regulators 200 --samples 21000 --knockouts 20000 "
    "--escape 0.334 --counts 1",
}
AT_CHANCE = ["yeast stress", "yeast series", "human ES cells"]
Edges = set[tuple[str, ...]]


@dataclass
class Case:
    expression: Path
    gold: Path
    regulators: Path | None = None
    more: tuple[Path, ...] = ()

    def listed(self) -> list[str]:
        return ["--regulators", str(self.regulators)] if self.regulators else []

    def infer(self, bma: str, options: list[str]) -> bytes:
        infer = [bma, "infer", *map(str, [self.expression, *self.more]), "-q", "--threads", "1"]
        return subprocess.check_output([*infer, *self.listed(), *options])

    def assess(self, bma: str, options: list[str]) -> dict[str, Any]:
        edges = self.infer(bma, ["--min-probability", "0", *options])
        assess = [bma, "assess", "-", "--gold", str(self.gold), "--json", *self.listed()]
        return dict(json.loads(subprocess.check_output(assess, input=edges)))

    def count(self, bma: str, options: list[str]) -> tuple[int, int, int]:
        """The true edges that are kept, the false ones, and all that could be found."""
        kept = pairs(self.infer(bma, options).decode().splitlines()[1:])
        true = pairs(self.gold.read_text().splitlines())
        names = self.regulators.read_text().split() if self.regulators else []
        return len(kept & true), len(kept - true), sum(edge[0] in names for edge in true)


def pairs(lines: Iterable[str]) -> Edges:
    return {tuple(line.split("\t")[:2]) for line in lines}


def each(work: Callable[[Case], Any], cases: list[Case]) -> list[Any]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(work, cases))


def simulated(bma: str, scratch: Path, name: str, seeds: range) -> list[Case]:
    cases = []
    for seed in seeds:
        data, gold, listed = (scratch / f"{name} {seed}.{end}" for end in ["tsv", "gold", "list"])
        case = Case(data, gold, listed)
        files = [f"-o{case.expression}", f"--gold={case.gold}", f"--list={case.regulators}"]
        options = [f"--seed={seed}", *SIMULATIONS[name].split()]
        options += [] if "--genes" in options else ["--genes=200"]
        subprocess.check_call([bma, "simulate", *options, *files])
        cases.append(case)
    return cases


def families(bma: str, shared: Path, scratch: Path) -> dict[str, list[Case]]:
    def dream4(kind: str) -> list[Case]:
        stems = [shared / f"data/dream4/{kind}_{number}" for number in range(1, 6)]
        return [Case(Path(f"{stem}.tsv"), Path(f"{stem}_gold.tsv")) for stem in stems]

    def real(pattern: str) -> list[Case]:
        files = sorted(shared.glob(f"{pattern}/expression.tsv*"))
        lists = [next(file.parent.glob("regulators.txt"), None) for file in files]
        return [Case(f, f.with_name("gold.tsv"), r) for f, r in zip(files, lists, strict=True)]

    def unlisted(name: str) -> list[Case]:
        return [Case(it.expression, it.gold) for it in simulated(bma, scratch, name, range(1))]

    knockouts, knockdowns = real("suite/dream4_knockout_*"), real("suite/dream4_knockdown_*")
    yeast = shared / "data/yeast100"
    return {
        "DREAM4 series": dream4("timeseries"),
        "DREAM4 multifactorial": dream4("multifactorial"),
        "DREAM4 knock-outs": knockouts,
        "DREAM4 knock-downs": knockdowns,
        "DREAM4, those two and the series": [
            Case(it.expression, it.gold, more=(out.expression, down.expression))
            for it, out, down in zip(dream4("timeseries"), knockouts, knockdowns, strict=True)
        ],
        "B. subtilis": real("data/bsubtilis"),
        "E. coli": real("data/ecoli"),
        "S. aureus": real("suite/saureus_precise"),
        "yeast deletions": real("suite/yeast_kemmeren"),
        "yeast stress": real("suite/yeast_stress"),
        "Sachs": real("data/sachs"),
        "SERGIO": real("suite/sergio_ds4"),
        "B. subtilis series": real("suite/bsubtilis_timeseries"),
        "E. coli series": real("suite/dyngenie3_ecoli"),
        "yeast series": [Case(yeast / "timeseries.tsv", yeast / "gold.tsv")],
        "BoolODE": real("suite/boolode_*"),
        "Harissa": real("suite/harissa_*"),
        "human ES cells": real("suite/scode_hesc"),
        "simulated series": unlisted("series"),
        "simulated steady states": unlisted("steady states"),
    }


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def share_true(found: list[Any], low: float, high: float) -> str:
    bins = [b for one in found for b in one["calibration"]["bins"] if low <= b["from"] < high]
    judged, true = (sum(b[key] for b in bins) for key in ["pairs", "true_edges"])
    return f"{true / judged:.0%} of {judged:,}" if judged else ""


def assess(bma: str, cases: list[Case], *options: str) -> list[Any]:
    return each(partial(Case.assess, bma=bma, options=[*options]), cases)


def precision(found: list[Any]) -> str:
    return f"{statistics.mean(one['average_precision'] for one in found):.3f}"


def unless_refused(bma: str, cases: list[Case]) -> str:
    try:
        return precision(assess(bma, cases))
    except subprocess.CalledProcessError:
        return "refused"


def shuffled(case: Case, endings: tuple[str, ...], path: Path) -> tuple[Case, str] | None:
    """The case with the column whose name has such an ending shuffled, and that name, if any."""
    opener = gzip.open if case.expression.suffix == ".gz" else open
    with opener(case.expression, "rt") as file:
        header, *rows = (line.rstrip("\r\n").split("\t") for line in file if line.strip())
    names = [name.strip('"') for name in header]
    at = next((at for at, name in enumerate(names) if name.lower().endswith(endings)), None)
    if at is None or case.more:
        return None
    cells = random.Random(0).sample([old[at] for old in rows], len(rows))
    rows = [[*old[:at], cell, *old[at + 1 :]] for old, cell in zip(rows, cells, strict=True)]
    path.write_text("".join("\t".join(cells) + "\n" for cells in [header, *rows]))
    return Case(path, case.gold, case.regulators), names[at]


def print_use(bma: str, sets: dict[str, list[Case]], what: str, scratch: Path) -> None:
    endings = ("time",) if what == "times" else ("knockout", "knockdown")
    heading("data", f"with {what}", "without", f"{what} shuffled")
    for name, cases in sets.items():
        mixed = [shuffled(it, endings, scratch / f"mixed{at}.tsv") for at, it in enumerate(cases)]
        if timed := [it for it in mixed if it]:
            without = assess(bma, cases, f"--unused={timed[0][1]}")
            found = [assess(bma, cases), without, assess(bma, [it[0] for it in timed])]
            row(name, *map(precision, found))


def print_ranking(commands: list[str], sets: dict[str, list[Case]]) -> None:
    bma, *others = commands
    heading("data", "**auto**", *["other" for _ in others], "≥ 0.9", "0.5 to 0.9", "0.1 to 0.5")
    for name, cases in sets.items():
        found = assess(bma, cases)
        scores = [precision(found), *(unless_refused(other, cases) for other in others)]
        bins = [(0.89, 1.0), (0.49, 0.89), (0.09, 0.49)]
        row(name, *scores, *(share_true(found, *bounds) for bounds in bins))
    heading("data", *(f"without {part}" for part in PARTS), "fastbma", "bmalr")
    variants = [f"--without={part}" for part in PARTS] + ["--method=fastbma", "--method=bmalr"]
    for name, cases in sets.items():
        if name not in AT_CHANCE and not cases[0].more:
            row(name, *(precision(assess(bma, cases, variant)) for variant in variants))


def print_counts(commands: list[str], name: str, cases: list[Case], options: list[str]) -> None:
    cells = []
    for bma in commands:
        counts = each(partial(Case.count, bma=bma, options=options), cases)
        true, false, possible = (statistics.mean(column) for column in zip(*counts, strict=True))
        cells += [f"{true / possible:.0%}" if possible else "", f"{false:.1f}"]
        cells += [f"{false / (true + false):.0%}" if true else ""]
    row(name, *cells)


def main(scratch: Path, bma: str, shared: str, *others: str) -> None:
    commands = [bma, *others]
    columns = ["true edges found", "false edges", "share false"] * len(commands)
    heading("trap", *columns)
    for name, trap in traps.ALL.items():
        cases = [Case(*traps.write(trap, seed, scratch)) for seed in range(10)]
        print_counts(commands, name, cases, ["--min-probability=0.5", *trap.options])
    heading("simulation", *columns)
    for name in SIMULATIONS:
        cases = simulated(bma, scratch, name, range(10, 12 if name == "Perturb-seq" else 15))
        print_counts(commands, name, cases, ["--fdr=0.1"])
    screens = cases
    sets = families(bma, Path(shared), scratch)
    print_use(bma, sets, "times", scratch)
    print_use(bma, sets | {"simulated Perturb-seq": screens[:1]}, "labels", scratch)
    print_ranking(commands, sets)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
