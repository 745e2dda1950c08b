"""From expression data to a network, or to regulators' activities."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._call import Call
from ._data import add_experiments
from ._native import Picture
from ._network import Network, Report
from ._tables import is_frame

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

    from ._options import Columns, Inferring, Scoring, Table


def infer(
    data: Any,
    regulators: Table = None,
    known: Table = None,
    method: str | None = None,
    seed: int | None = None,
    **options: Unpack[Inferring],
) -> Network:
    """Infers a network, each edge with a probability.

    `data` is an AnnData, a DataFrame or an array with a row per sample, a path, or a list of those as
    several experiments. Columns of `obs` or of the frame are named in `time`, `perturbed`, `covariates`
    and the like. `regulators` are the genes that may regulate, `known` is a partial network to extend, and
    `method` is "auto", "fastbma" or "bmalr". The other keywords are the options of `bma infer`.

    >>> import bma
    >>> simulated = bma.simulate(genes=50, samples=200)
    >>> network = bma.infer(simulated.expression, simulated.regulators, simulated.known, fdr=0.1, quiet=True)
    >>> bool(network.to_pandas().known.any())
    True
    """
    named = {"regulators": regulators, "known": known, "method": method, "seed": seed, **options}
    with Call("infer") as call:
        add_experiments(call, data, named)
        made = call.run(named)
    # Under `learn_only` there are no edges.
    return Network(made[0], Report(*made[1])) if made else Network.empty()


def activity(
    data: Any,
    network: Table,
    *,
    by: Columns | None = None,
    obsm: str | None = None,
    **options: Unpack[Scoring],
) -> pd.DataFrame:
    """Scores each regulator's activity from its targets, in standard errors.

    `network` is inferred, or known edges in any form that `infer` takes. The result has a row per sample
    and a column per regulator, and is also put in `data.obsm` under the key `obsm`. With `by`, a column
    of `obs`, of the frame or of `samples`, it compares those groups instead.

    >>> import bma
    >>> simulated = bma.simulate(genes=100, regulators=5, samples=40, knockouts=20)
    >>> bma.activity(simulated.expression, simulated.edges, quiet=True).shape
    (40, 5)
    """
    import pandas as pd

    if obsm is not None and (by is not None or not hasattr(data, "obsm")):
        raise TypeError("obsm needs an AnnData, and does not go with by")
    named = {"network": network, "by": by, **options}
    with Call("activity") as call:
        add_experiments(call, data, named)
        if by is not None:
            return call.frame(named, text=["group", "regulator"])
        samples, regulators, scores = call.run(named)
    own = data.index if is_frame(data) else getattr(data, "obs_names", [])
    labels = {str(label): label for label in own}
    index = [labels.get(name, name) for name in samples]
    frame = pd.DataFrame(scores.reshape(len(regulators), -1).T, index, regulators, copy=False)
    if obsm is not None:
        is_whole = len(frame) == data.n_obs
        data.obsm[obsm] = frame.set_axis(own) if is_whole else frame.reindex(own)
    return frame


def plot_activity(
    data: Any,
    network: Table,
    *,
    by: Columns | None = None,
    top: int | None = None,
    title: str | None = None,
    **options: Unpack[Scoring],
) -> Picture:
    """Draws a heat map of the `top` regulators' activities, by sample or `by` group.

    >>> import bma
    >>> simulated = bma.simulate(genes=100, regulators=5, samples=40, knockouts=20)
    >>> picture = bma.plot_activity(simulated.expression, simulated.edges, by="knockout", quiet=True)
    >>> "activity score" in picture.svg
    True
    """
    named = {"network": network, "by": by, "top": top, "title": title, **options}
    with Call("plot", "activity") as call:
        add_experiments(call, data, named)
        picture: Picture = call.run(named)
    return picture
