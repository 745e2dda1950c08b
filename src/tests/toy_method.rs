//! A fourth method, to show what one takes: this file, and a line in `Method` to offer it to users.

use bma_core::Control;

use crate::design::{Design, Frame, InferError, Term};
use crate::expression::{Expression, TimePoint};
use crate::method::{Estimates, Job, Profile, Round, Solver, Target};
use crate::priors::Priors;
use crate::run::{Inference, Plan, Threads};

/// Judges each regulator by its correlations alone, both now and one time point earlier.
#[derive(Debug)]
struct Marginal {
    weight: f64,
}

impl Solver for Marginal {
    type Settings = f64;

    fn profile(_: &f64) -> Profile {
        Profile::plain("marginal", 1)
    }

    fn terms(_: &f64, _: &Frame<'_>, regulators: &[usize]) -> Vec<Term> {
        regulators.iter().flat_map(|&gene| [Term::Now(gene), Term::Earlier(gene)]).collect()
    }

    fn prepare<'a>(&weight: &f64, job: Job<'_, 'a>) -> Result<(Self, Vec<Design<'a>>), InferError> {
        Ok((Self { weight }, job.into_designs()?))
    }

    fn solve(
        &self,
        target: &Target<'_>,
        _: &Round,
        _: Control<'_>,
    ) -> Result<Estimates, InferError> {
        let effects = target.regression.least_squares().response().to_vec();
        let log_odds: Vec<f64> = effects
            .iter()
            .zip(&target.log_odds)
            .map(|(r, prior)| prior + self.weight * r * r)
            .collect();
        let probabilities = log_odds.iter().copied().map(bma_core::probability).collect();
        Ok(Estimates { probabilities, log_odds, effects, ..Estimates::default() })
    }
}

#[test]
fn a_new_method_gets_priors_cuts_checkpoints_and_several_terms_per_regulator() {
    let noise = |gene: usize| -> Vec<f64> {
        (0..201).map(|time| xxhash_rust::xxh3::xxh3_64(&[gene as u8, time]) as f64 / 1e19).collect()
    };
    let (driver, other) = (noise(0), noise(1));
    let columns = [&driver[1..], &driver[..200], &driver[1..], &other[1..]].map(Vec::from);
    let points = (0..200).map(|time| TimePoint { series: 0, time: f64::from(time) }).collect();
    let expression =
        Expression::from_columns(["driver", "later", "at_once", "other"], columns.into());
    let expression = expression.unwrap().with_time_points(points).unwrap();
    let run = |weight: f64, settings: &Inference| {
        let plan = Plan::new::<Marginal>(
            &weight,
            settings,
            std::slice::from_ref(&expression),
            Control::new(),
        )
        .unwrap();
        plan.run(&mut Threads, Control::new()).unwrap()
    };

    let folder = tempfile::tempdir().unwrap();
    let settings = Inference::new().regulators(["driver", "other"]).min_probability(0.5);
    let saving = settings.clone().top_candidates(1).checkpoint(folder.path());
    let (network, report) = run(30.0, &saving);
    let mut edges: Vec<_> = network.edges().map(|edge| (edge.regulator, edge.target)).collect();
    edges.sort_unstable();
    assert_eq!(
        (report.method, edges),
        ("marginal", vec![("driver", "at_once"), ("driver", "later")])
    );
    assert_eq!(run(30.0, &saving).1.resumed_targets, 4);

    // With no evidence, a regulator's two terms together have its prior.
    let priors = Priors::from_edges([("other", "later", 0.7)]).unwrap();
    let (network, _) = run(0.0, &settings.priors(priors));
    let edge = network.edge("other", "later").unwrap();
    approx::assert_abs_diff_eq!(
        [edge.probability, edge.log_odds][..],
        [0.7, bma_core::log_odds(0.7)][..],
        epsilon = 1e-12
    );
}
