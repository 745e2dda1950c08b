#!/usr/bin/env bash
# Runs the `bma` commands of the README, the tutorial and the pages on kinds of data. Usage: check_tutorial.sh PATH_TO_BMA
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
PATH="$(cd "$(dirname "$1")" && pwd):$PATH"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$root/examples" .
grep -h '^bma ' "$root/README.md" "$root"/docs/{tutorial,bulk,time,cells,perturbations,known}.md >commands.sh
bash -euxo pipefail commands.sh >/dev/null
