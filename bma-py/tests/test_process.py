"""Threads, signals, forks and progress."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import pandas as pd
import pytest

import bma

FOR_HOURS = 10**9


def run_until(data: pd.DataFrame, is_time: threading.Event) -> None:
    """Starts a very long run, which another thread interrupts. That can happen only without the GIL."""

    def interrupt() -> None:
        is_time.wait(60)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        bma.infer(data, steps=FOR_HOURS, threads=1)


@pytest.mark.parametrize("in_notebook", [False, True])
def test_it_shows_progress_and_stops_on_ctrl_c(
    counts: pd.DataFrame, monkeypatch: pytest.MonkeyPatch, in_notebook: bool
) -> None:
    has_bar, written = threading.Event(), []

    class Screen:
        def isatty(self) -> bool:
            return not in_notebook

        def write(self, text: str) -> None:
            written.append(text)
            if "%" in text and text.startswith("["):
                has_bar.set()

        def flush(self) -> None: ...

    monkeypatch.setattr(sys, "stderr", Screen())
    if in_notebook:
        monkeypatch.setitem(sys.modules, "ipykernel", sys)
    run_until(counts, has_bar)
    assert has_bar.is_set() and written[0].startswith("120 samples")


@pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads through /proc")
def test_no_thread_outlives_an_interrupted_run(counts: pd.DataFrame) -> None:
    before, soon = len(os.listdir("/proc/self/task")), threading.Event()
    threading.Timer(1, soon.set).start()
    run_until(counts, soon)
    deadline = time.monotonic() + 60
    while len(os.listdir("/proc/self/task")) > before:
        assert time.monotonic() < deadline
        time.sleep(0.05)


def everything(data: pd.DataFrame) -> bma.Network:
    return bma.infer(data, ["G1", "G2", "G3"], quiet=True).reduce(quiet=True).cut(top=50)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_in_forked_workers_after_working_here(counts: pd.DataFrame) -> None:
    expected = everything(counts)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(everything, [counts, counts]).get(120) == [expected, expected]


def test_it_is_quiet_on_request_and_needs_only_numpy() -> None:
    code = """
import sys
sys.modules.update(pandas=None, scipy=None, anndata=None, typing_extensions=None)
import bma, numpy
values = numpy.random.default_rng(0).normal(size=(50, 3)).cumsum(axis=1)
print(bma.infer(values, ["G1"], quiet=True).regulons()["G1"].targets[0], end="")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert (done.stdout, done.stderr) == (b"G2", b"")
