"""The bundled samples, and the command to compare with."""

import io
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import anndata
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "examples/data"
Command = Callable[..., pd.DataFrame]


@pytest.fixture
def command() -> Command:
    def run(*words: object) -> pd.DataFrame:
        program = Path(sys.executable).with_name("bma")
        table = subprocess.check_output([program, *map(str, words), "-q"])
        return pd.read_csv(io.BytesIO(table), sep="\t", float_precision="round_trip")

    return run


@pytest.fixture
def counts() -> pd.DataFrame:
    return pd.read_csv(DATA / "counts.tsv", sep="\t", index_col=0)


@pytest.fixture
def cells(counts: pd.DataFrame) -> anndata.AnnData:
    return anndata.AnnData(counts.iloc[:, 1:].astype("float32"), obs=counts[["knockout"]])
