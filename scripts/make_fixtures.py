#!/usr/bin/env python3
"""Write the binary fixtures of tests/io with the libraries that users write such files with."""

import datetime
from pathlib import Path

import anndata
import h5py
import numpy as np
import openpyxl
import pandas as pd
from scipy import sparse

FOLDER = Path(__file__).parent.parent / "tests" / "io" / "fixtures"
GENES = ["A", "B", "C"]
CELLS = ["s1", "s2", "s3", "s4"]
COUNTS = np.array([[1, 0, 3], [0, 5, 0], [2, 0, 0], [0, 1, 7]], dtype=np.float32)


def write_h5ad() -> None:
    data = anndata.AnnData(COUNTS, obs=pd.DataFrame(index=CELLS), var=pd.DataFrame(index=GENES))
    data.layers["csr"] = sparse.csr_matrix(COUNTS.astype(np.int64))
    data.layers["csc"] = sparse.csc_matrix(COUNTS.astype(np.float64))
    data.layers["gaps"] = np.where(COUNTS == 5, np.nan, COUNTS)
    data.raw = data[:, :2].copy()
    data.write_h5ad(FOLDER / "counts.h5ad")


def write_annotated() -> None:
    """The same counts and an antibody, by ID and with annotations, in three formats."""
    counts = np.column_stack([COUNTS, [9, 8, 7, 9]]).astype(np.float32)
    ids, symbols = ["e1", "e2", "e3", "ab1"], [*GENES, "CD3"]
    types = ["Gene Expression"] * 3 + ["Antibody Capture"]
    obs = {"batch": list("xxyy"), "leiden": list("0101"), "dpt_pseudotime": [0.1, 0.4, 0.2, 0.9]}
    var = pd.DataFrame({"id": ids, "feature_name": symbols, "feature_types": types})
    var = var.astype({"feature_name": "category"}).set_index("id")
    data = anndata.AnnData(counts, obs=pd.DataFrame(obs, index=CELLS), var=var)
    data.layers["half"] = counts.astype(np.float16)
    data.write_h5ad(FOLDER / "annotated.h5ad")

    with h5py.File(FOLDER / "annotated.loom", "w") as file:
        file["matrix"] = counts.T
        for name, cells in {"Accession": ids, "Gene": symbols, "feature_types": types}.items():
            file[f"row_attrs/{name}"] = cells
        for name, values in {"CellID": CELLS, **obs}.items():
            file[f"col_attrs/{name}"] = values

    with h5py.File(FOLDER / "annotated.h5", "w") as file:
        matrix = sparse.csc_matrix(counts.T.astype(np.int32))
        for name in ["data", "indices", "indptr", "shape"]:
            file[f"matrix/{name}"] = getattr(matrix, name)
        file["matrix/barcodes"] = np.array(CELLS, dtype="S")
        for name, cells in {"id": ids, "name": symbols, "feature_type": types}.items():
            file[f"matrix/features/{name}"] = np.array(cells, dtype="S")


def write_xlsx() -> None:
    book = openpyxl.Workbook()
    for title, first in [("counts", 1), ("dated", datetime.date(2020, 3, 1))]:
        sheet = book.create_sheet(title)
        rows = [[gene, *values] for gene, values in zip(GENES, COUNTS.T.tolist(), strict=True)]
        rows[0][1] = first
        for row in [["Counts, first run"], [], ["Gene", *CELLS], *rows]:
            sheet.append(row)
    book.save(FOLDER / "counts.xlsx")


if __name__ == "__main__":
    write_h5ad()
    write_annotated()
    write_xlsx()
