//! The default method on simulations of several kinds.

use bma::assess::Assessor;
use bma::infer::{Learned, Part, Threads};
use bma::simulate::Simulated;
use bma::{Control, Reference};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

fn precision(inference: &Inference, expression: &Expression, reference: &Reference) -> f64 {
    Assessor::new().run(&inference.run(expression).unwrap(), reference).unwrap().average_precision
}

fn quick() -> Auto {
    Auto::new().steps(400)
}

#[test]
fn it_beats_the_papers_on_perturbed_series_and_hidden_inputs_and_hubs_help() {
    let Simulated { expression, reference, .. } =
        Simulator::new(40).time_series(8, 21).seed(3).run().unwrap();
    let score = |method: Method| precision(&every_edge(method), &expression, &reference);
    let whole = score(quick().into());
    assert!(whole > 1.3 * score(FastBma::new().into()) && whole > 1.3 * score(Bmalr::new().into()));
    for part in [Part::HiddenInputs, Part::Hubs] {
        assert!(whole > score(quick().without(part).into()), "{part:?}");
    }
}

#[test]
fn hidden_factors_are_shrunk_only_where_there_are_some() {
    let simulated = Simulator::new(150).regulators(20).steady_states(200).seed(5).run().unwrap();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut normals =
        |count| (0..count).map(|_| random.sample(StandardNormal)).collect::<Vec<f64>>();
    let factors: Vec<Vec<f64>> = (0..8).map(|_| normals(200)).collect();
    let confounded = columns(&simulated.expression).into_iter().map(|values| {
        let loadings = normals(8);
        let hidden =
            |sample: usize| factors.iter().zip(&loadings).map(|(f, l)| f[sample] * l).sum::<f64>();
        values
            .iter()
            .enumerate()
            .map(|(sample, value)| value * (0.03 * hidden(sample)).exp())
            .collect()
    });
    let confounded =
        remade(&simulated.expression, simulated.expression.genes(), confounded.collect());
    let inference = |auto: Auto| every_edge(auto).regulators(&simulated.regulators);
    let strength = |data| {
        inference(quick()).run_with(data, Control::new()).unwrap().1.choices.unwrap().hidden_factors
    };
    assert!(strength(&simulated.expression) < 0.2 && strength(&confounded) > 0.8);
    let score = |auto| precision(&inference(auto), &confounded, &simulated.reference);
    let plain = [Part::HiddenFactors, Part::Ridge].into_iter().fold(quick(), Auto::without);
    let (with, without) = (score(quick()), score(plain));
    assert!(with > 1.3 * without, "{with} against {without}");
}

/// A driver, and followers that are noisy copies of it, `lag` samples later.
pub(crate) fn followers(count: usize, lag: usize) -> Expression {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(3);
    let mut noise = || (0..300 + lag).map(|_| random.sample(StandardNormal)).collect::<Vec<f64>>();
    let driver = noise();
    let follower =
        |_| noise().iter().zip(&driver).take(300).map(|(own, driver)| driver + 0.2 * own).collect();
    let values = [driver[lag..].to_vec()].into_iter().chain((0..count).map(follower));
    Expression::from_columns((0..=count).map(|gene| format!("g{gene}")), values.collect()).unwrap()
}

#[test]
fn a_lone_regulator_is_not_taken_for_a_hidden_factor() {
    for count in [1, 30, 150] {
        let network =
            Inference::new().regulators(["g0"]).min_probability(0.99).run(&followers(count, 0));
        assert_eq!(network.unwrap().edges().len(), count);
    }
    assert_eq!(
        Inference::new().min_probability(0.99).run(&followers(1, 0)).unwrap().edges().len(),
        2
    );
}

#[test]
fn sparse_noise_gives_no_confident_edges() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    let values = (0..150).map(|_| (0..400).map(|_| f64::from(random.random_bool(0.008))).collect());
    let expression =
        Expression::from_columns((0..150).map(|gene| format!("g{gene}")), values.collect())
            .unwrap();
    let confident = |auto: Auto| {
        Inference::new().method(auto).min_probability(0.9).run(&expression).unwrap().edges().len()
    };
    assert!(confident(quick()) <= 1 && confident(quick().without(Part::HeavyTails)) > 10);
}

#[test]
fn saved_settings_let_separate_runs_give_their_part_of_the_whole() {
    let (expression, inference) = (series(40), every_edge(quick()));
    let learned = inference
        .plan(&expression, Control::new())
        .unwrap()
        .learn(&mut Threads, Control::new())
        .unwrap();
    let mut text = Vec::new();
    learned.write(&mut text).unwrap();
    let saved = every_edge(quick().learned(Learned::from_reader(&text[..]).unwrap()));
    let (part, report) =
        saved.clone().targets(["G3", "G31"]).run_with(&expression, Control::new()).unwrap();
    assert_eq!(report.choices.unwrap().rounds, 0);
    assert_eq!(
        part,
        inference.run(&expression).unwrap().filter(|edge| ["G3", "G31"].contains(&edge.target))
    );
    assert!(saved.run(&series(41)).unwrap_err().to_string().contains("G41"));

    let priors = learned.priors().unwrap();
    let report = inference.priors(priors.clone()).run_with(&expression, Control::new()).unwrap().1;
    for (given, used) in
        priors.regulators().zip(report.choices.unwrap().learned.priors().unwrap().regulators())
    {
        approx::assert_abs_diff_eq!(given.1, used.1, epsilon = 1e-12);
    }
}
