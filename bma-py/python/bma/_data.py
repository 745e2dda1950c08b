"""AnnData, DataFrames and arrays as the library's expression data, without a copy where that can be."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from . import _native
from ._call import Call
from ._tables import has_names, is_frame, is_path

if TYPE_CHECKING:
    from ._native import _Parts, _Side


def _floats(values: Any) -> Any:
    import numpy as np

    if values.dtype.kind not in "biuf":
        raise TypeError(f"expression values must be numbers, not {values.dtype}")
    is_single = values.dtype.itemsize <= (4 if values.dtype.kind == "f" else 2)
    return np.require(values, np.float32 if is_single else np.float64, "A")


def _parts(matrix: Any) -> _Parts:
    import numpy as np

    if hasattr(matrix, "tocsr"):
        matrix = matrix if matrix.format in ("csr", "csc") else matrix.tocsr()
    else:
        is_masked = np.ma.isMaskedArray(matrix)
        matrix = matrix.astype(float).filled(np.nan) if is_masked else np.asarray(matrix)
    if matrix.ndim != 2:
        raise ValueError(f"expression data must have two dimensions, not {matrix.ndim}")
    if isinstance(matrix, np.ndarray):
        dense = _floats(matrix)
        by_sample = dense.flags.c_contiguous or not dense.flags.f_contiguous
        return matrix.shape, by_sample, dense.ravel("C" if by_sample else "F"), None
    count = matrix.indptr[-1]
    values, indices = (np.ascontiguousarray(it[:count]) for it in [matrix.data, matrix.indices])
    offsets = matrix.indptr.astype(np.int64)
    return matrix.shape, matrix.format == "csr", _floats(values), (offsets, indices)


def _names(index: Any) -> list[str]:
    return [str(name) for name in index]


def _side(names: Any, facts: Any = None) -> _Side:
    columns = {} if facts is None else {str(heading): column for heading, column in facts.items()}

    def load(heading: str) -> list[str]:
        cells = zip(columns[heading].to_numpy(), columns[heading].isna(), strict=True)
        return ["" if is_missing else str(cell) for cell, is_missing in cells]

    categorical = [heading for heading, column in columns.items() if column.dtype == "category"]
    return None if names is None else _names(names), list(columns), categorical, load


def _of_anndata(data: Any, layer: str | None) -> _native.Data:
    if layer is not None and layer in data.layers:
        matrix, genes = data.layers[layer], data.var
    elif layer == "raw" and data.raw is not None:
        matrix, genes = data.raw.X, data.raw.var
    elif layer in (None, "X") and data.X is not None:
        matrix, genes = data.X, data.var
    else:
        others = [name for name in ["X", "raw"] if getattr(data, name) is not None]
        names = ", ".join([*filter(None, data.layers), *others])
        raise ValueError(f"there is no layer {layer or 'X'!r}; there are: {names}")
    matrix = matrix.to_memory() if hasattr(matrix, "to_memory") else matrix
    return _native.Data.matrix(
        _parts(matrix), _side(data.obs_names, data.obs), _side(genes.index, genes)
    )


def _of_frame(frame: Any) -> _native.Data:
    frame = frame.infer_objects() if (frame.dtypes == "object").any() else frame
    is_number = [dtype.kind in "iuf" for dtype in frame.dtypes]
    if not any(is_number):
        raise ValueError("the DataFrame has no column of numbers")
    numbers = frame if all(is_number) else frame.loc[:, is_number]
    values = numbers.to_numpy()
    values = _floats(numbers.astype(float).to_numpy() if values.dtype == object else values)
    values = values if values.flags.forc else values.copy()
    facts, names = dict(frame.loc[:, [not it for it in is_number]].items()), frame.index
    # An index with a heading may be a time, and row numbers give way to a first column of names.
    if any(heading is not None for heading in names.names):
        facts, names = dict(names.to_frame().items()) | facts, None
    elif not has_names(names) and not is_number[0]:
        names = None
    is_counted = list(numbers.columns) == list(range(numbers.shape[1]))
    headings = None if is_counted else _names(numbers.columns)
    return _native.Data.table(_parts(values), _parts(values.T), _side(names, facts), headings)


def _of_array(matrix: Any, names: Any, genes: str | None) -> _native.Data:
    if not hasattr(matrix, "tocsr") and not hasattr(matrix, "__array__"):
        kinds = "an AnnData, a DataFrame, an array, a path or a list of those"
        raise TypeError(f"data must be {kinds}, not {type(matrix).__name__}")
    parts = _parts(matrix.T if genes == "rows" else matrix)
    return _native.Data.matrix(parts, _side(None), _side(names))


def add_experiments(call: Call, data: Any, options: dict[str, Any]) -> None:
    """Gives a command its main inputs, and takes the options that are used up on the way."""
    experiments = list(data) if isinstance(data, (list, tuple)) else [data]
    names: Any = options.get("gene_names")
    is_mapping = isinstance(names, dict) or (hasattr(names, "iloc") and has_names(names.index))
    are_names = getattr(names, "ndim", 1) == 1 and not is_path(names) and not is_mapping
    names = options.pop("gene_names", None) if are_names else None
    for number, one in enumerate(experiments):
        if is_path(one):
            call.inputs.append(os.fsdecode(one))
            continue
        if hasattr(one, "obs_names"):
            held = _of_anndata(one, options.get("layer"))
        elif is_frame(one):
            held = _of_frame(
                one
                if names is None
                else one.set_axis(list(names), axis=int(options.get("genes") != "rows"))
            )
        else:
            held = _of_array(one, names, options.get("genes"))
        call.inputs.append(f"<data[{number}]>" if len(experiments) > 1 else "<data>")
        call.data.append((call.inputs[-1], held))
    if names is not None and any(is_path(it) or hasattr(it, "obs_names") for it in experiments):
        raise TypeError("a list of gene_names names the columns of an array or a DataFrame")
    if any(hasattr(it, "obs_names") for it in experiments) and not any(map(is_path, experiments)):
        options.pop("layer", None)
    if not experiments:
        raise ValueError("there are no experiments")
