#!/usr/bin/env python3
"""Write the binary fixtures of tests/io with the libraries that users write such files with."""

import datetime
from pathlib import Path

import anndata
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
    write_xlsx()
