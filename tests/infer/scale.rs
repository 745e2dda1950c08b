//! Threads, memory, streaming, checkpoints and executors.

use std::sync::atomic::{AtomicBool, Ordering};

use bma::infer::{Deliver, Executor, InferError, Plan, Round};
use bma::{Control, Progress};

use super::*;

#[test]
fn threads_do_not_change_a_result() {
    for (expression, method) in
        [steady(50, 30), series(35)].iter().flat_map(|data| methods().map(|method| (data, method)))
    {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| every_edge(method.clone()).run(expression).unwrap())
        });
        assert_eq!(one, three);
    }
}

#[test]
fn the_least_budget_gives_the_bytes_of_an_ample_one() {
    let expression = steady(200, 20);
    for method in [
        Auto::new().steps(50).effective_samples(10.0).without(bma::infer::Part::Hubs).into(),
        methods()[1].clone(),
    ] {
        let inference = every_edge(method).targets(["G1", "G77", "G200"]);
        let Err(InferError::Memory { needed, .. }) =
            inference.clone().memory_budget(1000).run(&expression)
        else {
            panic!("a kilobyte cannot be enough");
        };
        let ample = inference.run(&expression).unwrap();
        assert!(ample.edges().len() > 0);
        for budget in [needed, needed + 150_000] {
            assert_eq!(inference.clone().memory_budget(budget).run(&expression).unwrap(), ample);
        }
    }
}

/// Repeating every sample leaves the correlations, and so BMALR, as they were.
#[test]
#[ignore = "streams 34 million values"]
fn streamed_data_give_the_network_of_held_data() {
    let batch = |samples: usize| (0..samples).map(|sample| f64::from(sample % 100 < 30)).collect();
    let base = steady(170, 100);
    let sparse = columns(&base)
        .into_iter()
        .map(|values| values.iter().enumerate().map(|(i, v)| v * f64::from(i % 7 == 0)).collect());
    let (small, copies) = (remade(&base, base.genes(), sparse.collect()), 2000);
    let large = remade(
        &base,
        base.genes(),
        columns(&small).iter().map(|values| values.repeat(copies)).collect(),
    );
    let run = |expression: Expression| {
        let samples = expression.sample_count();
        let marked = expression
            .with_knockouts((7..samples).step_by(100).map(|sample| ("G30", sample)))
            .unwrap();
        let inference = every_edge(Bmalr::new()).regulators(&base.genes()[..8]);
        inference.run(&marked.with_covariate("batch", batch(samples)).unwrap()).unwrap()
    };
    let (streamed, held) = (run(large), run(small));
    let others = |network: &Network| network.filter(|edge| edge.target != "G30");
    assert!(
        distance(&others(&streamed), &others(&held)) < 1e-9 && distance(&streamed, &held) < 1e-8
    );
}

#[test]
fn a_cancelled_or_torn_run_resumes_to_the_same_network() {
    let expression = series(70);
    for method in methods() {
        let (folder, whole) =
            (tempfile::tempdir().unwrap(), every_edge(method.clone()).run(&expression).unwrap());
        let (inference, stop) =
            (every_edge(method).checkpoint(folder.path()), AtomicBool::new(false));
        let halfway = |Progress { done, total }| stop.store(2 * done > total, Ordering::Relaxed);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let stopped = pool.install(|| {
            inference.run_with(&expression, Control::new().cancel_flag(&stop).on_progress(&halfway))
        });
        assert!(matches!(stopped, Err(InferError::Cancelled)));
        assert_eq!(inference.run(&expression).unwrap(), whole);

        let log = folder.path().join("units.log");
        let bytes = std::fs::read(&log).unwrap();
        for (length, resumed) in [
            (bytes.len(), 70..=70),
            (bytes.len() - 1, 54..=64),
            (bytes.len() / 2, 0..=54),
            (9, 0..=0),
        ] {
            std::fs::write(&log, &bytes[..length]).unwrap();
            let (network, report) = inference.run_with(&expression, Control::new()).unwrap();
            assert!(
                network == whole && resumed.contains(&report.resumed_targets),
                "{length}: {}",
                report.resumed_targets
            );
        }
        let message = |result: Result<Network, InferError>| result.unwrap_err().to_string();
        assert!(message(inference.run(&series(71))).contains("other data"));
        assert!(message(inference.self_edges(true).run(&expression)).contains("other settings"));
    }
}

/// Runs the units backwards, through JSON, and may lose one.
struct Elsewhere<'a>(Plan<'a>, usize);

impl Executor for Elsewhere<'_> {
    fn execute(
        &mut self,
        _: &Plan<'_>,
        round: &Round,
        units: &[usize],
        control: Control<'_>,
        deliver: Deliver<'_>,
    ) -> Result<(), InferError> {
        let round: Round = serde_json::from_str(&serde_json::to_string(round).unwrap()).unwrap();
        units.iter().rev().skip(self.1).try_for_each(|&unit| {
            let outcome = serde_json::to_string(&self.0.run_unit(&round, unit, control)?).unwrap();
            deliver(serde_json::from_str(&outcome).unwrap())
        })
    }
}

#[test]
fn another_executor_gives_the_same_network() {
    let expression = series(35);
    for inference in methods().map(every_edge) {
        let plan = || inference.plan(&expression, Control::new()).unwrap();
        assert_eq!(
            plan().run(&mut Elsewhere(plan(), 0), Control::new()).unwrap().0,
            inference.run(&expression).unwrap()
        );
        assert!(matches!(
            plan().run(&mut Elsewhere(plan(), 1), Control::new()),
            Err(InferError::Executor(_))
        ));
    }
}
