"""Every kind of input gives the command's numbers, and bad input a fitting exception."""

import tracemalloc
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import bma
from conftest import DATA, Command

REGULATORS = (DATA / "regulators.txt").read_text().split()
LISTED = ["--regulators", DATA / "regulators.txt"]


def assert_same(network: bma.Network, expected: pd.DataFrame) -> None:
    assert len(expected) > 10
    assert list(network.to_pandas()) == list(expected)
    assert network.to_pandas().to_numpy().tolist() == expected.to_numpy().tolist()


def test_every_kind_of_matrix(
    command: Command, counts: pd.DataFrame, cells: anndata.AnnData
) -> None:
    expected = command("infer", DATA / "counts.tsv", *LISTED)
    values, sheet = cells.X, counts[["knockout"]].reset_index(drop=True)
    wide_indices = sparse.csr_array(values)
    wide_indices.indices = wide_indices.indices.astype(np.int64)
    dense = [
        values,
        values.astype(float),
        np.asfortranarray(values),
        values.astype(int),
        values.astype(">f4"),
    ]
    strided = np.repeat(values, 2, axis=1)[:, ::2]
    compressed = [
        sparse.csr_matrix(values),
        sparse.csc_array(values.astype(float)),
        sparse.coo_array(values),
    ]
    for matrix in [*dense, strided, *compressed, wide_indices]:
        assert_same(
            bma.infer(matrix, REGULATORS, gene_names=cells.var_names, samples=sheet), expected
        )
    for data in [
        DATA / "counts.tsv",
        str(DATA / "counts.tsv"),
        counts,
        counts.reset_index(),
        counts.convert_dtypes(),
        cells,
    ]:
        assert_same(bma.infer(data, REGULATORS), expected)
    assert_same(bma.infer(cells.to_df().T, REGULATORS, samples=counts[["knockout"]]), expected)
    assert_same(bma.infer(values.T, REGULATORS, genes="rows", samples=sheet), expected)


def test_anndata_is_read_as_its_file_is(
    command: Command, cells: anndata.AnnData, tmp_path: Path
) -> None:
    cells.raw = cells
    cells.layers["root"] = sparse.csr_matrix(np.sqrt(cells.X))
    cells.obs["dose"] = np.linspace(0, 1, cells.n_obs, dtype="float32")
    cells.obs["donor"] = pd.Categorical(np.arange(cells.n_obs) % 3)
    cells = cells[:, :60].copy()
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    for layer in ["X", "root", "raw"]:
        expected = command("infer", path, *LISTED, "--layer", layer, "--covariates", "dose,donor")
        for data in [cells, anndata.read_h5ad(path, backed="r")]:
            assert_same(
                bma.infer(data, REGULATORS, layer=layer, covariates=["dose", "donor"]), expected
            )


def test_times_methods_and_several_experiments(command: Command, counts: pd.DataFrame) -> None:
    path = DATA / "timeseries.tsv"
    series = pd.read_csv(path, sep="\t", float_precision="round_trip")
    assert_same(
        bma.infer(series, seed=3, steps=200), command("infer", path, "--seed=3", "--steps=200")
    )
    expected = command("infer", path, "--method=fastbma", "--g=sqrt", "--self-edges", "--top=40")
    for index in ["time", ["replicate", "time"], ["sample", "time"]]:
        assert bma.infer(series.set_index(index), steps=50) == bma.infer(series, steps=50)
    renamed = series.rename(columns={"time": "t"})
    assert_same(
        bma.infer(renamed, method="fastbma", g="sqrt", self_edges=True, top=40, time="t"), expected
    )
    assert_same(
        bma.infer([series, counts], REGULATORS),
        command("infer", path, DATA / "counts.tsv", *LISTED),
    )


def test_frames_keep_their_labels_and_types(counts: pd.DataFrame) -> None:
    values = counts.iloc[:, 1:21]
    expected = bma.infer(values, ["G1", "G2"])
    assert bma.infer(values.astype({"G9": object}), ["G1", "G2"]) == expected
    assert bma.infer(values.set_axis(range(500, 520), axis=1).T, [500, 501]).genes[0] == "500"
    numbered = values.reset_index(drop=True)
    assert bma.infer(numbered, drop_samples=[3]) == bma.infer(numbered.drop(index=3))
    sheet = pd.DataFrame({"site": pd.Categorical(np.arange(120) % 3)})
    joined = bma.infer(numbered.join(sheet), covariates="site")
    assert (
        bma.infer(numbered, samples=sheet[::-1], covariates="site") == joined != bma.infer(numbered)
    )


def test_lists_in_every_form(command: Command, counts: pd.DataFrame, tmp_path: Path) -> None:
    known = pd.read_csv(DATA / "known.tsv", sep="\t")
    expected = command("infer", DATA / "counts.tsv", *LISTED, "--known", DATA / "known.tsv")
    signed = known.drop(columns="weight")
    matrix = signed.pivot(index="target", columns="regulator", values="sign").fillna(0)
    forms = [known, list(signed.itertuples(index=False)), matrix, DATA / "known.tsv"]
    names = [
        set(REGULATORS),
        pd.Series(REGULATORS),
        np.array(REGULATORS),
        pd.DataFrame({"TF": REGULATORS}),
    ]
    for edges, regulators in zip(forms, names, strict=True):
        assert_same(bma.infer(counts, regulators, edges), expected)
    nested = {
        name: dict(zip(rows.target, rows.sign, strict=True))
        for name, rows in known.groupby("regulator")
    }
    assert_same(bma.infer(counts, REGULATORS, nested), expected)
    lists = {name: list(rows.target) for name, rows in known.groupby("regulator")}
    assert bma.infer(counts, REGULATORS, lists) == bma.infer(counts, REGULATORS, known.iloc[:, :2])

    (path := tmp_path / "priors.tsv").write_text("G1\t0.01\nG2\t0.4\n")
    expected = command("infer", DATA / "counts.tsv", *LISTED, "--priors", path)
    for priors in [{"G1": 0.01, "G2": 0.4}, pd.Series({"G1": 0.01, "G2": 0.4})]:
        assert_same(bma.infer(counts, REGULATORS, priors=priors), expected)


@pytest.mark.parametrize(
    "kind", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_matrix, pd.DataFrame]
)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_floats_are_not_copied(kind: Any, dtype: str) -> None:
    data = kind(np.random.default_rng(0).normal(size=(5000, 40)).astype(dtype))
    bma.infer(data, ["G1"], quiet=True)
    tracemalloc.start()
    bma.infer(data, ["G1"], quiet=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5000 * 40 * 4 / 2


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"regulators": ["Fur"]}, ValueError, "none of the regulators"),
        ({"regulators": 7}, TypeError, "regulators must be"),
        ({"regulators": "nowhere.txt"}, FileNotFoundError, "nowhere.txt"),
        ({"fdr": 2}, ValueError, "fdr=.*from 0 to 1"),
        ({"min_probabilty": 0}, TypeError, "did you mean 'min_probability'"),
        ({"method": "lasso"}, ValueError, "fastbma"),
        ({"time": "day"}, ValueError, 'no column "day"'),
        ({"layer": "spliced"}, ValueError, "no layer 'spliced'"),
        ({"memory": "1KB"}, MemoryError, "memory budget"),
        ({"priors": [("G1", "G9", -1)]}, ValueError, r"^priors: line 1.*known="),
        ({"output": "/nowhere/edges.tsv"}, FileNotFoundError, "cannot write"),
        ({"perturbed": ["G1", "G2"]}, ValueError, "name of a column"),
    ],
)
def test_bad_settings(
    cells: anndata.AnnData, options: Any, kind: type[Exception], words: str
) -> None:
    with pytest.raises(kind, match=words):
        bma.infer(cells, **options)


def test_bad_data(counts: pd.DataFrame) -> None:
    values = counts.iloc[:, 1:9].astype(float)
    gap = values.copy()
    gap.iloc[5, 2] = np.nan
    broken = sparse.csr_array(values.to_numpy())
    broken.indices[0] = 99
    for data, kind, words in [
        (gap, ValueError, '"G3".*missing='),
        (values.set_axis(["A"] * 8, axis=1), ValueError, "twice"),
        (values[:2], ValueError, "samples"),
        (np.zeros(9), ValueError, "two dimensions"),
        (np.zeros((0, 3)), ValueError, "no samples"),
        (np.full((9, 3), "x"), TypeError, "numbers"),
        (broken, ValueError, "out of range"),
        (None, TypeError, "data must be"),
        ([], ValueError, "no experiments"),
    ]:
        with pytest.raises(kind, match=words):
            bma.infer(data)
    assert len(bma.infer(gap, missing="impute")) > 0 and gap.isna().sum().sum() == 1
