"""Data on which a regression is easily wrong, for accuracy.py. Each seed also draws the sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Matrix = NDArray[np.float64]


@dataclass
class Trap:
    """What is done to a matrix of normal values, which holds a network if some share is listed."""

    change: Callable[[Matrix, Generator], Matrix]
    listed: float = 0.0
    samples: tuple[int, int] = (100, 400)
    options: tuple[str, ...] = ()
    is_timed: bool = False


def as_counts(values: Matrix, random: Generator) -> Matrix:
    samples, genes = values.shape
    logs = 0.45 * values + random.normal(0, 1.5, genes) + random.normal(0, 0.6, (samples, 1))
    return np.asarray(random.poisson(np.exp(logs)), dtype=np.float64)


def in_batches(values: Matrix, random: Generator) -> Matrix:
    shifts = random.normal(0, 1.1, (random.integers(2, 5), values.shape[1]))
    return np.asarray(10 + values + shifts[random.integers(0, len(shifts), len(values))])


def clock(samples: int) -> Matrix:
    """The series and the time of each sample."""
    return np.column_stack(np.divmod(np.arange(samples), 16)).astype(np.float64)


def with_trends(values: Matrix, random: Generator) -> Matrix:
    slopes = random.normal(0, 0.4, values.shape[1])
    return np.asarray(20 + values + clock(len(values))[:, [1]] * slopes)


def with_baselines(values: Matrix, random: Generator) -> Matrix:
    series = clock(len(values))[:, 0].astype(int)
    return np.asarray(20 + values + random.normal(0, 2, values.shape)[series])


def unlogged(values: Matrix, _: Generator) -> Matrix:
    linear = np.exp2(2 * values + 8)
    linear[0, -1] = -0.01
    return linear


def with_noise_genes(values: Matrix, random: Generator) -> Matrix:
    return np.hstack([values + 10, random.normal(10, 1, (len(values), 900))])


ALL = {
    "all regulators listed": Trap(lambda values, _: values + 10, 1.0),
    "three quarters listed": Trap(lambda values, _: values, 0.75, (300, 2000)),
    "a sixth listed": Trap(lambda values, _: values, 0.17, (300, 2000)),
    "unlogged, one negative": Trap(unlogged, 1.0),
    "900 noise genes": Trap(with_noise_genes, 1.0),
    "no edges: counts": Trap(as_counts, samples=(200, 3000)),
    "no edges: normalised counts": Trap(as_counts, samples=(200, 3000), options=("--normalize",)),
    "no edges: batches": Trap(in_batches),
    "no edges: series with a trend": Trap(with_trends, is_timed=True),
    "no edges: series with baselines": Trap(with_baselines, is_timed=True),
}


def write(trap: Trap, seed: int, folder: Path) -> tuple[Path, Path, Path | None]:
    """Writes the values, the true edges and, if there are any, the listed regulators."""
    random = np.random.default_rng(seed)
    genes, regulators = int(random.integers(80, 400)), int(random.integers(10, 30))
    values = random.normal(size=(random.integers(*trap.samples), genes))
    edges = []
    for target in range(regulators, genes if trap.listed else 0):
        for source in random.permutation(regulators)[: random.integers(1, 3)]:
            values[:, target] += random.choice([-0.8, 0.8]) * values[:, source]
            edges.append(f"G{source}\tG{target}\n")
    values = trap.change(values, random)
    data, gold, listed = (folder / f"trap{seed}.{end}" for end in ["tsv", "gold", "list"])
    header = "\t".join(f"G{gene}" for gene in range(values.shape[1]))
    if trap.is_timed:
        header, values = f"replicate\ttime\t{header}", np.hstack([clock(len(values)), values])
    np.savetxt(data, values, fmt="%.6g", delimiter="\t", header=header, comments="")
    gold.write_text("".join(edges))
    listed.write_text("".join(f"G{gene}\n" for gene in range(round(regulators * trap.listed))))
    return data, gold, listed if trap.listed else None
