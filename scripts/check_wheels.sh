#!/usr/bin/env bash
# Installs the wheel, the source distribution and the git URL, each into a fresh environment outside the
# checkout, and runs the main job there. Then pySCENIC, in an environment of its own, makes modules of the
# result. It needs maturin and micromamba, and checks what is committed.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
# Cargo can take a build of another copy of the sources for this one's, so only the dependencies' are kept.
forget() { cargo clean -q --manifest-path "$root/Cargo.toml" --workspace --profile dev; }
trap 'forget; rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="$root/target" MATURIN_PEP517_ARGS="--profile dev"

(cd "$root" && maturin build -q -o "$scratch" && maturin sdist -o "$scratch")
cd "$scratch"
cp "$root/examples/data/counts.tsv" "$root/examples/data/regulators.txt" .
for source in "$scratch"/bma-*-abi3-*.whl "$scratch"/bma-*.tar.gz "git+file://$root"; do
  forget
  python3 -m venv --clear fresh
  fresh/bin/pip install -q "$source"
  fresh/bin/python -c 'import bma; bma.infer("counts.tsv", "regulators.txt").save("python.tsv", "pyscenic")'
  fresh/bin/bma infer counts.tsv --regulators regulators.txt --format pyscenic -q | cmp - python.tsv
done

# pySCENIC needs an old numpy, and so an old Python.
micromamba create -q -y -p "$scratch/scenic" -c conda-forge python=3.10 pip
scenic/bin/pip install -q pyscenic==0.12.1 'numpy<1.24' 'pandas<2' 'setuptools<80'
scenic/bin/python - <<'PYTHON'
import pandas
from pyscenic.utils import modules_from_adjacencies

counts = pandas.read_csv("counts.tsv", sep="\t", index_col=0).drop(columns="knockout")
modules = modules_from_adjacencies(pandas.read_csv("python.tsv", sep="\t"), counts)
print(len(modules), "modules")
assert len({module.transcription_factor for module in modules}) > 3
PYTHON
