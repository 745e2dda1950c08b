"""Gene regulatory networks by Bayesian model averaging: each edge comes with a probability.

>>> import bma
>>> simulated = bma.simulate(genes=50, samples=200)
>>> network = bma.infer(simulated.expression, regulators=simulated.regulators, quiet=True)
>>> list(network.cut(fdr=0.1).to_pandas())
['regulator', 'target', 'probability', 'log_odds', 'effect']

Each function takes the options of the command of its name as keywords: `--min-probability 0` is
`min_probability=0`, and a flag is `True`. `bma COMMAND --help` explains them.
"""

from ._inference import activity, infer, plot_activity
from ._native import VERSION, Picture
from ._network import Network, Regulon, Report, read_network, reduce
from ._tools import Simulated, assess, regress, simulate

__version__ = VERSION
__all__ = [
    "Network",
    "Picture",
    "Regulon",
    "Report",
    "Simulated",
    "activity",
    "assess",
    "infer",
    "plot_activity",
    "read_network",
    "reduce",
    "regress",
    "simulate",
]
