//! Streamed data give the network of held data.

use crate::design::MOST_HELD;
use crate::expression::{Expression, ExpressionView, Matrix, quantile};
use crate::infer::{Auto, Bmalr, FastBma, Inference, Method, Part};
use crate::simulate::Simulator;

/// Over a block of rows, with a shared factor, zeros, knock-outs and a batch: owned, and as CSR.
fn data(simulator: Simulator, is_sparse: bool) -> [Expression; 2] {
    let base = simulator.regulators(5).knockouts(3).run().unwrap().expression;
    let (samples, genes) = (base.sample_count(), base.genes().len());
    let cuts = Vec::from_iter((0..genes).map(|gene| quantile(&base.values(gene), 0.7)));
    let value = |at: usize| {
        let (sample, gene) = (at / genes, at % genes);
        let shared = (sample as f64).sin() * (gene as f64).cos();
        let value = (base.values(gene)[sample] + 3.0 * shared).abs();
        match is_sparse {
            true => (value - cuts[gene] - 1.5).max(0.0),
            false if at.is_multiple_of(11) => 0.0,
            false => value,
        }
    };
    let values: Vec<f64> = (0..samples * genes).map(value).collect();
    let owned = Expression::from_row_major(base.genes(), &values).unwrap();
    let offsets: Vec<usize> = (0..=samples).map(|sample| sample * genes).collect();
    let indices: Vec<usize> = (0..values.len()).map(|at| at % genes).collect();
    let matrix = Matrix::csr((samples, genes), offsets, indices, values).unwrap();
    [owned, Expression::view(base.genes(), matrix).unwrap()].map(|mut data: ExpressionView<'_>| {
        if let Some(points) = base.time_points() {
            data = data.with_time_points(points.to_vec()).unwrap();
        }
        let knockouts = base.knockouts().iter().map(|it| (&base.genes()[it.gene], it.sample));
        let batch = (0..samples).map(|sample| f64::from(sample % 100 < 30)).collect();
        data.with_knockouts(knockouts).unwrap().with_covariate("batch", batch).unwrap()
    })
}

#[test]
fn under_every_method_and_storage() {
    // Blending needs the data whole. With few candidates `auto` enumerates, and so has no noise.
    let auto = Auto::new().without(Part::HiddenInputs);
    let methods: [Method; 3] = [auto.into(), FastBma::new().into(), Bmalr::new().into()];
    for (simulator, is_sparse) in [
        (Simulator::new(30).steady_states(1100), false),
        (Simulator::new(8).time_series(110, 11), false),
        (Simulator::new(140).steady_states(1100), true),
    ] {
        let [owned, viewed] = data(simulator, is_sparse);
        let detected = (0..owned.genes().len())
            .map(|gene| owned.values(gene).iter().filter(|&&it| it > 0.0).count());
        assert_eq!(detected.sum::<usize>() < 330 * owned.genes().len(), is_sparse);
        for method in methods.clone() {
            let inference = Inference::new().method(method).regulators(&owned.genes()[..5]);
            let run = |data, most_held| {
                MOST_HELD.set(most_held);
                inference.run_with(data, bma_core::Control::new()).unwrap()
            };
            let (held, report) = run(&owned, usize::MAX);
            let shrinks = report.choices.is_none_or(|choices| choices.hidden_factors > 0.0);
            assert!(held.edges().len() > 5 && (shrinks || owned.time_points().is_some()));
            for (streamed, _) in [run(&owned, 0), run(&viewed, 0)] {
                assert_eq!(streamed.edges().len(), held.edges().len());
                for edge in held.edges() {
                    let other = streamed.edge(edge.regulator, edge.target).unwrap();
                    let [a, b] = [edge, other].map(|edge| [edge.probability, edge.effect]);
                    approx::assert_abs_diff_eq!(a[..], b[..], epsilon = 1e-6);
                }
            }
        }
    }
}
