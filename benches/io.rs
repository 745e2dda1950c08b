//! Reading an expression table, and writing and reading a network.

#![allow(missing_docs, reason = "criterion's macros make undocumented items")]

use bma::io::Format;
use bma::{Expression, Network};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn genes(count: usize) -> Vec<String> {
    (0..count).map(|gene| format!("G{gene}")).collect()
}

fn expression(criterion: &mut Criterion) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let values: Vec<_> =
        (0..250 * 4000).map(|_| f64::from(rng.random_range(0..12_000)) / 1e3).collect();
    let mut text = Vec::new();
    Expression::from_row_major(genes(4000), &values).unwrap().write(&mut text).unwrap();
    let mut group = criterion.benchmark_group("expression 250 × 4,000");
    group.sample_size(10).throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("read", |b| b.iter(|| Expression::from_reader(text.as_slice()).unwrap()));
}

fn network(criterion: &mut Criterion) {
    let (genes, mut rng) = (genes(1000), Xoshiro256PlusPlus::seed_from_u64(2));
    let pairs =
        genes.iter().flat_map(|regulator| genes.iter().map(move |target| (regulator, target)));
    let network = Network::from_edges(pairs.map(|(from, to)| (from, to, rng.random()))).unwrap();
    let mut text = Vec::new();
    let mut group = criterion.benchmark_group("a million edges");
    group.sample_size(10).throughput(Throughput::Elements(network.edges().len() as u64));
    network.write(&mut text, Format::Tsv).unwrap();
    group.bench_function("read", |b| b.iter(|| Network::from_reader(text.as_slice()).unwrap()));
    group.bench_function("write", |b| {
        b.iter(|| {
            text.clear();
            network.write(&mut text, Format::Tsv).unwrap();
        });
    });
}

criterion_group!(benches, expression, network);
criterion_main!(benches);
