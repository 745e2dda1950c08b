//! Sparse graphs with hubs, a dense graph and an unweighted acyclic one.

use std::hint::black_box;

use criterion::Criterion;
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use transitive_reduction::{Reducer, Ties};

fn main() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let mut time = |name: &str, reducer: Reducer, nodes, edges: &[(usize, usize, f64)]| {
        criterion.bench_function(name, |bencher| {
            bencher.iter(|| reducer.indexed(nodes, black_box(edges).iter().copied()));
        });
    };
    let strict = Reducer::probabilities();
    for (nodes, count) in [(5_000, 100_000), (20_000, 1_000_000)] {
        let hubs = WeightedIndex::new((1..=nodes).map(|k| (k as f64).powf(-0.7))).unwrap();
        let edges: Vec<_> = (0..count)
            .map(|_| (rng.sample(&hubs), rng.random_range(0..nodes), rng.random_range(0.13..1.0)))
            .collect();
        time(&format!("hubs/{count}"), strict, nodes, &edges);
        if nodes == 5_000 {
            time("hubs/ties", strict.ties(Ties::Remove), nodes, &edges);
            let acyclic: Vec<_> =
                edges.iter().map(|&(a, b, _)| (a.min(b), a.max(b), 1.0)).collect();
            time("hubs/unweighted acyclic", strict.ties(Ties::Remove), nodes, &acyclic);
        }
    }
    let dense: Vec<_> =
        (0..1_000_000).map(|k| (k / 1000, k % 1000, rng.random_range(0.13..1.0))).collect();
    time("dense/1000", strict, 1000, &dense);
    criterion.final_summary();
}
