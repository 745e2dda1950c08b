"""What the timing scripts share."""

import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass

ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


@dataclass(order=True)
class Run:
    seconds: float
    peak_bytes: int
    output: str
    log: str

    def stated(self, words: str) -> float:
        """The seconds that the program itself gave after these words."""
        found = re.search(words + r" ([0-9.e+-]+) s", self.log)
        if not found:
            sys.exit(f"no {words!r} in {self.log!r}")
        return float(found[1])


def run(*command: object) -> Run:
    """Runs a program, on one thread unless its options say otherwise."""
    words, environment = [str(word) for word in command], {**os.environ, **ONE_THREAD}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(words, stdout=output, stderr=log, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        log.seek(0)
        if status:
            sys.exit(f"{words} failed: {log.read()}")
        return Run(seconds, usage.ru_maxrss * 1024, output.read(), log.read())


def median_run(count: int, *command: object) -> Run:
    return sorted(run(*command) for _ in range(count))[count // 2]


def compare(work: str, theirs: float, ours: float) -> None:
    print(f"| {work} | {theirs:.3g} s | {ours:.3g} s | {theirs / ours:.1f}× |", flush=True)


GRNBOOST = """
import sys, time, anndata, pandas, rustscenic.grn
path, regulators = sys.argv[1], open(sys.argv[2]).read().split()
if path.endswith(".h5ad"):
    data = anndata.read_h5ad(path)
else:
    data = pandas.read_csv(path, sep="\\t", index_col=0).T
start = time.perf_counter()
rustscenic.grn.infer(data, regulators, verbose=False)
print("took", time.perf_counter() - start, "s", file=sys.stderr)
"""


def time_grnboost(expression: object, regulators: object) -> float:
    """rustscenic's GRNBoost2 without its reading, on an h5ad file or a table with genes in rows."""
    return run(sys.executable, "-c", GRNBOOST, expression, regulators).stated("took")
