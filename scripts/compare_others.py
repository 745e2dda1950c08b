#!/usr/bin/env python3
"""Time bma beside GRNBoost2, BMS and pandas, one thread each, and print a Markdown table.

  compare_others.py BMA DATA

BMA is the command, and DATA is the folder that BMA_DATA names. Needs numpy, pandas and rustscenic,
and Rscript with the package BMS.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from timing import compare, median_run, run, time_grnboost

BMS = """
data <- read.delim(commandArgs(TRUE)[1])
time <- system.time(BMS::bms(data, mcmc = "enumerate", g = "UIP", user.int = FALSE))
message("took ", time[["elapsed"]], " s")
"""

PANDAS = """
import sys, time, pandas
start = time.perf_counter()
pandas.read_csv(sys.argv[1], sep="\\t", index_col=0)
print("took", time.perf_counter() - start, "s", file=sys.stderr)
"""


def regression_table(path: Path, variables: int) -> Path:
    random = np.random.default_rng(1)
    x = random.normal(size=(200, variables)) + 0.4 * random.normal(size=(200, 1))
    y = 0.4 * (x[:, 0] + x[:, 3] - x[:, 7]) + random.normal(size=200)
    header = "\t".join(["y", *(f"x{j}" for j in range(variables))])
    np.savetxt(path, np.column_stack([y, x]), delimiter="\t", header=header, comments="")
    return path


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    bma, data = sys.argv[1], Path(sys.argv[2]) / "data"
    print("| work | peer | bma | ratio |\n|---|---|---|---|")
    expression, regulators = data / "bsubtilis/expression.tsv.gz", data / "bsubtilis/regulators.txt"
    ours = median_run(3, bma, "infer", expression, "--regulators", regulators)
    compare("B. subtilis, GRNBoost2", time_grnboost(expression, regulators), ours.seconds)

    with tempfile.TemporaryDirectory() as scratch:
        table = regression_table(Path(scratch) / "table.tsv", 20)
        theirs = run("Rscript", "-e", BMS, table).stated("took")
        ours = median_run(5, bma, "regress", table, "--response", "y")
        compare("all 2²⁰ models, BMS", theirs, ours.seconds)

    hsmm = data / "hsmm/expression_log2.tsv.gz"
    theirs = median_run(3, sys.executable, "-c", PANDAS, hsmm).stated("took")
    ours = median_run(3, bma, "infer", hsmm, "--method", "bmalr", "--most-variable", 2)
    compare("reading hsmm, pandas", theirs, ours.seconds)


if __name__ == "__main__":
    main()
