//! The simulator's data carry its network, and repeat exactly.

use bma::Scores;
use bma::assess::Assessor;
use bma::simulate::{Simulated, Simulator};

/// The correlation of one gene with another `lag` samples later.
fn correlation(simulated: &Simulated, from: &str, to: &str, lag: usize) -> f64 {
    let data = &simulated.expression;
    let unit = |name: &str, skip| {
        let values = data.values(data.genes().iter().position(|gene| gene == name).unwrap());
        let values = &values[skip..][..values.len() - lag];
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let length = values.iter().map(|x| (x - mean) * (x - mean)).sum::<f64>().sqrt();
        values.iter().map(|x| (x - mean) / length).collect::<Vec<_>>()
    };
    unit(from, 0).iter().zip(unit(to, lag)).map(|(x, y)| x * y).sum()
}

#[test]
fn correlations_find_the_edges_and_their_signs() {
    for (simulator, lag) in [(Simulator::new(60), 0), (Simulator::new(60).time_series(10, 21), 1)] {
        let simulated = simulator.run().unwrap();
        let genes = simulated.expression.genes();
        let pairs = simulated.regulators.iter().flat_map(|a| genes.iter().map(move |b| (a, b)));
        let edges = pairs.map(|(a, b)| (a, b, correlation(&simulated, a, b, lag).abs()));
        let assessor = Assessor::new().regulators(&simulated.regulators);
        let found =
            assessor.run(&Scores::from_edges(edges).unwrap(), &simulated.reference).unwrap();
        assert!((0.6..0.99).contains(&found.auroc), "{found}");
        let agreeing = (simulated.reference.edges().zip(&simulated.activates))
            .filter(|&((a, b), &up)| (correlation(&simulated, a, b, lag) > 0.0) == up);
        assert!(agreeing.count() * 4 > simulated.activates.len() * 3);
    }
}

#[test]
fn a_seed_fixes_the_bytes_and_the_design_leaves_the_network_alone() {
    let steady = Simulator::new(30).seed(5);
    let series = steady.clone().time_series(3, 5);
    let checksum = |simulator: &Simulator, threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let data = pool.install(|| simulator.run()).unwrap().expression;
        let values = (0..30).flat_map(|gene| data.values(gene).into_owned());
        values.fold(0u64, |sum, value| sum.rotate_left(5) ^ value.to_bits())
    };
    // Recorded, so that a platform or dependency that changes a bit is noticed.
    for threads in [1, 3] {
        assert_eq!(
            [checksum(&steady, threads), checksum(&series, threads)],
            [2263370013826014340, 14369340199515135756]
        );
    }
    assert_eq!(steady.run().unwrap().reference, series.run().unwrap().reference);
    assert_ne!(steady.run().unwrap().reference, series.seed(6).run().unwrap().reference);
}

#[test]
fn the_network_has_hubs_and_the_asked_density() {
    let simulated = Simulator::new(2000).mean_in_degree(3.0).steady_states(2).run().unwrap();
    let edges = simulated.reference.edges();
    assert!((5700..6300).contains(&edges.clone().count()));
    assert!(edges.clone().all(|(from, to)| from != to));
    assert!(edges.filter(|edge| edge.0 == "G1").count() > 200);
}

#[test]
fn knocked_out_genes_are_silent() {
    let data =
        Simulator::new(10).time_series(3, 4).knockouts(2).noise(0.0).run().unwrap().expression;
    assert_eq!(data.values(1)[4..8], [0.0; 4]);
    assert!(data.knockouts().iter().map(|i| (i.gene, i.sample)).eq((0..8).map(|s| (s / 4, s))));
    assert!(data.values(1)[..4].iter().chain(&*data.values(2)).all(|&value| value > 0.0));
}

#[test]
fn settings_are_checked() {
    for (simulator, message) in [
        (Simulator::new(0), "number of genes"),
        (Simulator::new(9).regulators(10), "number of regulators"),
        (Simulator::new(9).noise(f64::NAN), "noise"),
        (Simulator::new(9).time_series(3, 1), "time points"),
        (Simulator::new(9).steady_states(usize::MAX), "number of samples"),
        (Simulator::new(9).knockouts(101), "knock-outs"),
    ] {
        assert!(simulator.run().unwrap_err().to_string().contains(message));
    }
    let dense = Simulator::new(2).regulators(1).mean_in_degree(50.0).run().unwrap();
    assert_eq!(dense.reference.edges().collect::<Vec<_>>(), [("G1", "G2")]);
}
