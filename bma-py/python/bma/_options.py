"""The keywords of `infer` and `activity`, for type checkers and editors. The command has the defaults."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict

Path: TypeAlias = str | PathLike[str]
Columns: TypeAlias = str | Sequence[str]
Table: TypeAlias = Any
"""A path, a DataFrame or Series, names, tuples, a dict of lists, or a Network."""


class Reading(TypedDict, total=False):
    threads: int | None
    quiet: bool
    layer: str | None
    samples: Table
    time: str | None
    series: Columns | None
    pseudotime: Columns | None
    perturbed: str | None
    overexpressed: str | None
    covariates: Columns | None
    unused: Columns | None
    genes: Literal["rows", "columns"] | None
    gene_names: Table
    values: Literal["counts", "linear", "log"] | None
    normalize: bool
    missing: Literal["error", "drop-samples", "drop-genes", "impute"] | None
    merge_duplicates: bool
    keep_samples: Columns | None
    drop_samples: Columns | None
    min_detected: int | None
    most_variable: int | None
    no_header: bool
    sheet: str | None
    delimiter: str | None
    decimal: Literal["point", "comma"] | None
    read: Mapping[str, object] | Columns | None


class Scoring(Reading, total=False):
    min_targets: int | None


class Inferring(Reading, total=False):
    targets: Table
    priors: Table
    default_prior: float | None
    top_candidates: int | None
    rank_only: bool
    transform: Literal["none", "sqrt", "log", "log1p"] | None
    replicates: Literal["individuals", "destructive"] | None
    residuals: bool
    memory: str | None
    checkpoint: Path | None
    min_probability: float | None
    self_edges: bool
    reduce: bool
    fdr: float | None
    top: int | None
    top_per_regulator: int | None
    top_per_target: int | None
    output: Path | None
    format: str | None
    report: Path | None
    save_learned: Path | None
    save_priors: Path | None
    learn_only: bool
    g: float | str | None
    effective_samples: float | Literal["all"] | None
    without: Columns | None
    steps: int | None
    learned: Path | None
    max_fan_in: int | None
    full_score: bool
    allow_long_run: bool
    odds_ratio: float | None
    max_models: int | None
    filter: int | None
    time_limit: float | None
