#!/usr/bin/env python3
"""Time bma beside Inferelator and decoupler, one thread each, and print a Markdown table.

  compare_known.py BMA SHARED PYTHON

BMA is the command, and SHARED is the folder that BMA_DATA names. PYTHON is an interpreter that has
the packages inferelator and decoupler.
"""

import gzip
import sys
import tempfile
from pathlib import Path

from timing import compare, median_run, run

INFERELATOR = """
import sys, pandas
from inferelator import MPControl, inferelator_workflow
folder, regulators, known = sys.argv[1:]
pairs = pandas.read_csv(known, sep="\\t", names=["regulator", "target"])
pandas.crosstab(pairs.target, pairs.regulator).to_csv(folder + "/known.tsv", sep="\\t")
MPControl.set_multiprocess_engine("local")
MPControl.connect()
work = inferelator_workflow(regression="bbsr", workflow="tfa")
work.set_file_paths(
    input_dir=folder, output_dir=folder + "/out", expression_matrix_file="expression.tsv",
    tf_names_file=regulators, priors_file="known.tsv", gold_standard_file="known.tsv",
)
work.set_file_properties(expression_matrix_columns_are_genes=False)
work.set_run_parameters(num_bootstraps=2, random_seed=0)
work.run()
"""

DECOUPLER = """
import sys, time, anndata, decoupler, numpy, pandas, scipy.sparse
start = time.perf_counter()
counts = pandas.read_csv(sys.argv[1], sep="\\t")
network = pandas.read_csv(sys.argv[2], sep="\\t", names=["source", "target", "weight"])
print("read in", time.perf_counter() - start, "s", file=sys.stderr)
totals = counts.to_numpy().sum(axis=1, keepdims=True)
logs = numpy.log1p(counts.to_numpy() / totals * numpy.median(totals))
cells = anndata.AnnData(scipy.sparse.csr_matrix(logs), var=pandas.DataFrame(index=counts.columns))
for _ in range(2):
    start = time.perf_counter()
    decoupler.mt.ulm(cells, network, tmin=3)
print("scored in", time.perf_counter() - start, "s", file=sys.stderr)
"""


def main() -> None:
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    bma, shared, python = sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3]
    print("| work | peer | bma | ratio |\n|---|---|---|---|")
    cells, network = (
        shared / "suite/human_pbmc" / it for it in ["expression.tsv.gz", "collectri.tsv"]
    )
    theirs = median_run(3, python, "-c", DECOUPLER, cells, network)
    ours = median_run(5, bma, "activity", cells, "--network", network)
    compare("activities, decoupler: scoring", theirs.stated("scored in"), ours.stated("scored in"))
    both = theirs.stated("read in") + theirs.stated("scored in")
    compare("the same with reading, and bma's writing", both, ours.seconds)

    expression, regulators, known = (
        shared / "data/bsubtilis" / it for it in ["expression.tsv.gz", "regulators.txt", "gold.tsv"]
    )
    with tempfile.TemporaryDirectory() as folder, gzip.open(expression, "rt") as table:
        Path(folder, "expression.tsv").write_text(table.read())
        theirs = run(python, "-c", INFERELATOR, folder, regulators, known)
    ours = median_run(3, bma, "infer", expression, "--regulators", regulators, "--known", known)
    compare("B. subtilis with known edges, Inferelator", theirs.seconds, ours.seconds)


if __name__ == "__main__":
    main()
