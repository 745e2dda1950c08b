#!/usr/bin/env python3
"""Print the tables of docs/accuracy.md that start from known edges.

  accuracy_known.py BMA SHARED

BMA is the command, and SHARED is the folder that BMA_DATA names. Needs numpy and pandas.
"""

import io
import random
import statistics
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from accuracy import SIMULATIONS, Case, heading, pairs, row, simulated

Edges = list[tuple[str, ...]]
# The known edges, and which of the pairs are judged.
Fold = tuple[Edges, Callable[[pd.DataFrame], pd.Series]]
PAIR = ["regulator", "target"]


def read(path: Path) -> Edges:
    return [tuple(line.split("\t")) for line in path.read_text().splitlines()]


def infer(bma: str, case: Case, known: Edges | None, *options: str) -> pd.DataFrame:
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines("\t".join(edge) + "\n" for edge in known or [])
        file.flush()
        edges = case.infer(bma, [*options, *(["--known", file.name] if known else [])])
    return pd.read_csv(io.BytesIO(edges), sep="\t", keep_default_na=False, index_col=PAIR)


def average_precision(scores: pd.Series, true: pd.Series) -> float:
    steps = true.groupby(-scores.to_numpy()).agg(["sum", "size"])
    precisions = steps["sum"].cumsum() / steps["size"].cumsum()
    return float((steps["sum"] * precisions).sum() / true.sum())


def by_target(edges: Edges, fold_of: Callable[[str], int], count: int = 5) -> list[Fold]:
    def fold(number: int) -> Fold:
        kept = [edge for edge in edges if fold_of(edge[1]) != number]
        return kept, lambda judged: judged.target.map(fold_of) == number

    return [fold(number) for number in range(count)]


def by_name(gene: str) -> int:
    return zlib.crc32(gene.encode()) % 5


def shuffled(edges: Edges) -> Edges:
    targets = random.Random(0).sample([edge[1] for edge in edges], len(edges))
    return [(edge[0], target) for edge, target in zip(edges, targets, strict=True)]


def with_false(edges: Edges) -> Edges:
    draw, regulators = random.Random(0), sorted({edge[0] for edge in edges})
    return edges + [(draw.choice(regulators), draw.choice(edges)[1]) for _ in edges]


def protocol(name: str, case: Case, genes: list[str]) -> list[Fold]:
    edges = read(case.gold)
    hidden = by_target(edges, by_name, 1 if name == "genes, one fold" else 5)
    if name == "blocks":
        places = {gene: place for place, gene in enumerate(genes)}
        return by_target(edges, lambda gene: places.get(gene, 0) // 100 % 5)
    if name == "edges":
        kept = random.Random(0).sample(edges, len(edges) * 4 // 5)
        return [(kept, lambda judged: ~judged.index.isin(kept))]
    if name == "none: motifs are known":
        return [(read(case.gold.with_name("prior_motif.tsv")), lambda judged: judged.true | True)]
    changes = {"genes, half of the list false": with_false, "genes, list shuffled": shuffled}
    return [(changes.get(name, list)(kept), is_judged) for kept, is_judged in hidden]


def print_hidden(bma: str, name: str, case: Case, protocols: list[str]) -> None:
    plain = infer(bma, case, None, "--min-probability=0")
    genes, regulators = (sorted(set(plain.index.get_level_values(it))) for it in PAIR[::-1])
    true = [edge for edge in read(case.gold) if edge[0] in regulators and edge[1] in genes]
    sides = [sorted({edge[0] for edge in true}), sorted({gene for edge in true for gene in edge})]
    judged = pd.MultiIndex.from_product(sides, names=PAIR).to_frame()
    judged = judged[judged.regulator != judged.target].assign(plain=plain.log_odds)
    judged["true"] = judged.index.isin(true)

    def run(fold: Fold) -> pd.DataFrame:
        found, own = infer(bma, case, fold[0], "--min-probability=0"), judged[fold[1](judged)]
        degrees = Counter(edge[0] for edge in set(fold[0]))
        return own.assign(bma=found.log_odds, degree=own.regulator.map(degrees)).fillna(-1e9)

    for hidden in protocols:
        with ThreadPoolExecutor() as pool:
            pooled = pd.concat(pool.map(run, protocol(hidden, case, genes)))
        scores = [average_precision(pooled[it], pooled.true) for it in ["bma", "degree", "plain"]]
        passed = [pooled.true[pooled.bma >= least] for least in [np.log(9), 0]]
        shares = [f"{it.mean():.0%} of {len(it):,}" if len(it) else "" for it in passed]
        row(name, hidden, *(f"{score:.3f}" for score in scores), *shares)


def print_simulation(bma: str, name: str, cases: list[Case]) -> None:
    def run(case: Case) -> list[float]:
        true = sorted(pairs(case.gold.read_text().splitlines()[1:]))
        half = [edge for edge in true if zlib.crc32(edge[1].encode()) % 2]
        hidden = [edge for edge in true if edge not in half]
        plain, kept = (infer(bma, case, known, "--fdr=0.1").index for known in [None, half])
        names = case.regulators.read_text().split() if case.regulators else []
        wrong = shuffled([edge for edge in half if edge[0] in names])
        likely = [infer(bma, case, it, "--min-probability=0.5") for it in [None, wrong]]
        found = [it.isin(hidden).sum() / len(hidden) for it in [kept, plain]]
        return [
            *found,
            1 - kept.isin(true).mean(),
            len(likely[1].index.difference(likely[0].index)),
        ]

    with ThreadPoolExecutor() as pool:
        *shares, added = map(statistics.mean, zip(*pool.map(run, cases), strict=True))
    row(name, *(f"{share:.0%}" for share in shares), f"{added:.1f}")


def print_cell_types(bma: str, folder: Path) -> None:
    files = ["--network", folder / "collectri.tsv", "--samples", folder / "samples.tsv"]
    command = [bma, "activity", folder / "expression.tsv.gz", *files, "--by=celltype", "-q"]
    command += ["--min-targets=10"]
    table = pd.read_csv(io.BytesIO(subprocess.check_output(list(map(str, command)))), sep="\t")
    heading("cell type", "most active regulators")
    for group, rows in table.groupby("group"):
        row(str(group), ", ".join(rows.regulator.head(6)))


def main(scratch: Path, bma: str, shared: Path) -> None:
    def real(folder: str, gold: str = "gold.tsv") -> Case:
        expression = next((shared / folder).glob("expression.tsv*"))
        return Case(expression, shared / folder / gold, shared / folder / "regulators.txt")

    heading("data", "hidden", "**bma**", "degree alone", "data alone", "≥ 0.9", "≥ 0.5")
    harder = ["blocks", "edges", "genes, half of the list false", "genes, list shuffled"]
    for name, case, protocols in [
        ("B. subtilis", real("data/bsubtilis"), ["genes", *harder]),
        ("E. coli", real("data/ecoli"), ["genes", "genes, list shuffled"]),
        ("S. aureus", real("suite/saureus_precise"), ["genes", "genes, list shuffled"]),
        ("E. coli series", real("suite/dyngenie3_ecoli"), ["genes"]),
        ("yeast deletions", real("suite/yeast_kemmeren"), ["genes"]),
        ("yeast stress", real("suite/yeast_stress"), ["genes"]),
        (
            "yeast stress",
            real("suite/yeast_stress", "gold_tchourine.tsv"),
            ["none: motifs are known"],
        ),
        ("human blood cells", real("suite/human_pbmc"), ["genes, one fold"]),
    ]:
        print_hidden(bma, name, case, protocols)
    heading(
        "simulation",
        "hidden edges found",
        "without known edges",
        "share false",
        "added by a shuffled list",
    )
    for name in [name for name in SIMULATIONS if name != "Perturb-seq"]:
        print_simulation(bma, name, simulated(bma, scratch, name, range(10, 15)))
    print_cell_types(bma, shared / "suite/human_pbmc")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), sys.argv[1], Path(sys.argv[2]))
