#!/usr/bin/env bash
# Packages every crate, then runs the main job outside the checkout: from a program built against
# the packages, and from the command installed by git URL. It checks what is committed.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
# Cargo can take a build of another copy of the sources for this one's, so only the dependencies' are kept.
forget() { cargo clean -q --manifest-path "$root/Cargo.toml" --workspace --profile dev; }
trap 'forget; rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="$root/target"

cd "$root"
# Cargo's own check would take an earlier package of the same version from its cache.
cargo package --workspace --exclude bma-py --locked --no-verify
version=$(cargo pkgid -p bma | sed 's/.*[#@]//')

cd "$scratch"
mkdir -p program/src
printf '[package]\nname = "program"\nedition = "2024"\n[dependencies]\nbma = "%s"\n[patch.crates-io]\n' \
  "$version" >program/Cargo.toml
for crate in bma bma-core bma-search bma-gauss transitive-reduction; do
  tar xzf "$CARGO_TARGET_DIR/package/$crate-$version.crate"
  echo "$crate = { path = \"../$crate-$version\" }" >>program/Cargo.toml
done
cp "$root/Cargo.lock" program
cp -r "bma-$version/examples" program
cp program/examples/time_series.rs program/src/main.rs
cargo run -q --manifest-path program/Cargo.toml --bin program | grep -i 'average precision'

tar xzf "$CARGO_TARGET_DIR/package/bma-cli-$version.crate"
sed -n '/^\[patch/,$p' program/Cargo.toml >>"bma-cli-$version/Cargo.toml"
cargo check -q --manifest-path "bma-cli-$version/Cargo.toml"

forget
cargo install -q --debug --locked --git "file://$root" --root installed bma-cli
installed/bin/bma infer program/examples/data/timeseries.tsv --top 3
