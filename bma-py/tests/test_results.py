"""What can be made of a network, and the other functions."""

import doctest
import pickle
import re
import shutil
import sys
import textwrap
from pathlib import Path
from typing import get_type_hints

import anndata
import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import bma
from bma import _native, _options
from conftest import DATA, ROOT, Command


@pytest.fixture
def network(counts: pd.DataFrame) -> bma.Network:
    return bma.infer(counts, DATA / "regulators.txt", DATA / "known.tsv", quiet=True)


def test_conversions_agree(network: bma.Network) -> None:
    edges, graph, matrix = network.to_pandas(), network.to_networkx(), network.to_scipy("effect")
    assert graph.number_of_edges() == matrix.nnz == len(edges) == len(network) > 100
    for edge in edges.head(20).itertuples():
        at = tuple(network.genes.index(gene) for gene in [edge.regulator, edge.target])
        assert graph.edges[edge.regulator, edge.target]["effect"] == matrix[at] == edge.effect
    adjacencies = network.to_pandas("pyscenic")
    assert list(adjacencies) == ["TF", "target", "importance"]
    assert adjacencies.importance.iloc[-1] == pytest.approx(-np.log1p(-edges.probability.iloc[-1]))


def test_it_pickles_saves_cuts_and_reduces_as_the_command_does(
    network: bma.Network, command: Command, tmp_path: Path
) -> None:
    copy = pickle.loads(pickle.dumps(network))
    assert (
        copy == network and copy.report == network.report and "known edges: 148" in str(copy.report)
    )
    network.save(path := tmp_path / "network.json")
    assert bma.read_network(path) == network
    for found, words in [
        (
            network.cut(fdr=np.float32(0.25), top_per_target=2, new=True),
            ["--fdr=0.25", "--top-per-target=2", "--new"],
        ),
        (network.reduce(), ["--reduce"]),
    ]:
        assert 10 < len(found) < len(network)
        assert (
            found.to_pandas().to_numpy().tolist()
            == command("cut", path, *words).to_numpy().tolist()
        )
    regulons = command("regulons", path)
    assert list(network.regulons()) == list(regulons.regulator)
    assert [",".join(it.targets) for it in network.regulons().values()] == list(regulons.targets)
    likely = network.to_pandas().sort_values("target").probability >= 0.5
    assert network.filter(likely) == network.cut(min_probability=0.5)
    with pytest.raises(ValueError, match="between 0 and 1"):
        network.cut(fdr=7)


def test_activities(
    network: bma.Network, cells: anndata.AnnData, command: Command, tmp_path: Path
) -> None:
    network.save(path := tmp_path / "network.tsv")
    words = ["activity", DATA / "counts.tsv", "--network", path]
    scores = bma.activity(cells, network, obsm="activity")
    assert scores.reset_index().to_numpy().tolist() == command(*words).to_numpy().tolist()
    assert cells.obsm["activity"].equals(scores)
    assert bma.activity(cells, network, by="knockout").equals(command(*words, "--by=knockout"))
    bma.activity(cells, network, obsm="fewer", drop_samples=["s2"])
    assert list(cells.obs_names[cells.obsm["fewer"].G1.isna()]) == ["s2"]


def test_pictures_show_in_a_notebook(
    network: bma.Network, cells: anndata.AnnData, tmp_path: Path
) -> None:
    for picture in [
        network.plot(top=9),
        network.plot_regulon("G1"),
        bma.plot_activity(cells, network),
    ]:
        assert ">G" in DisplayFormatter().format(picture)[0]["image/svg+xml"]
    picture.save(tmp_path / "picture.png")
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")


def test_simulating_assessing_regressing_and_reducing(command: Command, tmp_path: Path) -> None:
    simulated = bma.simulate(genes=12, samples=80, seed=2)
    assert simulated.expression.reset_index().equals(
        command("simulate", "--genes=12", "--samples=80", "--seed=2")
    )
    network = bma.infer(simulated.expression, simulated.regulators)
    judged = [bma.assess(it, simulated.edges) for it in [network, network.to_pandas()]]
    assert judged[0] == judged[1] and judged[0]["auroc"] > 0.8
    simulated.expression.to_csv(path := tmp_path / "table.csv")
    assert bma.regress(simulated.expression, "G12", g="hyper-g").equals(
        command("regress", path, "--response=G12", "--g=hyper-g")
    )
    assert len(bma.regress(path, "G12", predict=simulated.expression[:3])) == 3

    edges = pd.DataFrame(
        {"from": ["=A", "NA", "=A"], "to": ["NA", "no", "no"], "weight": [9.0, 8.0, 2.0]}
    )
    assert bma.reduce(edges, rescale="max").equals(edges[:2])
    assert list(bma.reduce(edges, rescale="max", mark=True).redundant) == ["no", "no", "yes"]
    edges.to_csv(path, header=False, index=False)
    for bare in [path, edges.to_numpy().tolist()]:
        assert bma.reduce(bare, rescale="max").to_numpy().tolist() == edges[:2].to_numpy().tolist()
    with pytest.raises(ValueError, match="rescale="):
        bma.reduce(edges)


def test_the_typed_keywords_are_the_commands_options() -> None:
    for name, typed, others in [
        ("infer", _options.Inferring, {"regulators", "known", "method", "seed", "no_mpi"}),
        ("activity", _options.Scoring, {"network", "by", "output"}),
    ]:
        options = {option.replace("-", "_") for option in _native.options_of([name])}
        assert set(get_type_hints(typed)) | others == options


def test_the_docstrings_examples() -> None:
    modules = [module for name, module in sys.modules.items() if name.split(".")[0] == "bma"]
    results = [doctest.testmod(module) for module in modules]
    assert sum(it.failed for it in results) == 0 and sum(it.attempted for it in results) > 20


def test_the_manual(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    page = (ROOT / "docs/python.md").read_text()
    shutil.copytree(DATA, tmp_path / "examples/data")
    monkeypatch.chdir(tmp_path)
    setup = re.search(r"\n\n((?:    .*\n)+)", page)
    assert setup
    names: dict[str, object] = {}
    for code in [textwrap.dedent(setup[1]), *re.findall(r"```python\n(.*?)```", page, re.DOTALL)]:
        exec(code, names)  # noqa: S102
    assert {"edges", "adjacencies", "new", "markers"} <= set(names)
