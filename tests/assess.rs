//! Assessment against a pair-by-pair twin, and against scikit-learn 1.9 and scipy 1.17.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use bma::assess::{AssessError, Assessment, Assessor, Scope};
use bma::{Network, Reference, Scores};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn name(gene: usize) -> String {
    format!("G{gene}")
}

fn scores(edges: &[(usize, usize, f64)]) -> Scores {
    Scores::from_edges(edges.iter().map(|&(a, b, score)| (name(a), name(b), score))).unwrap()
}

fn reference(pairs: &[(usize, usize, bool)]) -> Reference {
    Reference::from_pairs(pairs.iter().map(|&(a, b, real)| (name(a), name(b), real)))
}

/// The score and truth of every judged pair, straight from the definitions.
fn judge_each_pair(
    predicted: &[(usize, usize, f64)],
    known: &[(usize, usize, bool)],
    regulators: Option<&[usize]>,
    directed: bool,
) -> Vec<(f64, bool)> {
    let edges = known.iter().filter(|k| k.2 && k.0 != k.1);
    let inside = |a, b| match regulators {
        None => [a, b].iter().all(|&gene| known.iter().any(|k| k.0 == gene || k.1 == gene)),
        Some(list) => {
            let mut theirs = edges.clone().filter(|k| list.contains(&k.0));
            theirs.clone().any(|k| k.0 == a) && theirs.any(|k| k.0 == b || k.1 == b)
        }
    };
    let lists_false = known.iter().any(|k| !k.2 && k.0 != k.1);
    let mut judged = Vec::new();
    for (a, b) in (0..8).flat_map(|a| (0..8).map(move |b| (a, b))) {
        let same = |x, y| (x, y) == (a, b) || !directed && (y, x) == (a, b);
        let wanted =
            if directed { a != b && inside(a, b) } else { a < b && (inside(a, b) || inside(b, a)) };
        if wanted && (!lists_false || known.iter().any(|k| same(k.0, k.1))) {
            let score = predicted.iter().filter(|p| same(p.0, p.1)).map(|p| p.2).reduce(f64::max);
            judged.push((score.unwrap_or(0.0), edges.clone().any(|k| same(k.0, k.1))));
        }
    }
    judged
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(500)
    })]

    #[test]
    fn equals_the_pair_by_pair_twin(
        predicted in vec((0..8usize, 0..8usize, (-2..6).prop_map(|s| f64::from(s) / 4.0)), 0..50),
        mut known in vec((0..7usize, 0..7usize, any::<bool>()), 1..25),
        regulators in proptest::option::of(vec(0..8usize, 1..5)),
        (directed, only_true) in any::<(bool, bool)>(),
    ) {
        known.retain(|pair| pair.2 || !only_true);
        let mut assessor = Assessor::new().directed(directed);
        if let Some(list) = &regulators {
            assessor = assessor.regulators(list.iter().copied().map(name));
        }
        let pairs = judge_each_pair(&predicted, &known, regulators.as_deref(), directed);
        let (yes, no): (Vec<_>, Vec<_>) = pairs.iter().copied().partition(|pair| pair.1);
        let found = match assessor.run(&scores(&predicted), &reference(&known)) {
            Err(AssessError::NoSharedGenes { .. } | AssessError::FewSharedGenes { .. }) => return Ok(()),
            result => {
                prop_assert_eq!(result.is_err(), yes.is_empty() || no.is_empty());
                let Ok(found) = result else { return Ok(()) };
                found
            }
        };
        let from = |pairs: &[(f64, bool)], cut| pairs.iter().filter(|p| p.0 >= cut).count() as f64;
        let (positives, negatives) = (yes.len() as f64, no.len() as f64);
        prop_assert_eq!((found.judged.pairs, found.judged.true_edges), (pairs.len() as u64, yes.len() as u64));
        prop_assert_eq!(found.at_threshold.true_positives as f64, from(&yes, 0.5));
        prop_assert_eq!(found.at_threshold.true_negatives as f64, negatives - from(&no, 0.5));

        let precisions: f64 = yes.iter().map(|p| from(&yes, p.0) / from(&pairs, p.0)).sum();
        assert_abs_diff_eq!(found.average_precision, precisions / positives, epsilon = 1e-12);
        let wins: f64 = no.iter().map(|p| from(&yes, p.0) + from(&yes, p.0 + 0.1)).sum();
        assert_abs_diff_eq!(found.auroc, wins / 2.0 / positives / negatives, epsilon = 1e-12);
        let f_scores = pairs.iter().map(|p| 2.0 * from(&yes, p.0) / (from(&pairs, p.0) + positives));
        assert_abs_diff_eq!(found.best_f_score.f_score(), f_scores.fold(0.0, f64::max), epsilon = 1e-12);
        prop_assert_eq!(found.calibration.is_some(), pairs.iter().all(|p| (0.0..=1.0).contains(&p.0)));

        let roc: Vec<_> = found.roc_curve().collect();
        let area: f64 = roc.windows(2).map(|w| (w[1].0 - w[0].0) * (w[0].1 + w[1].1) / 2.0).sum();
        assert_abs_diff_eq!(area, found.auroc, epsilon = 1e-12);
        let (_, area) = (found.precision_recall_curve())
            .fold((0.0, 0.0), |(last, area), (x, y)| (x, area + (x - last) * y));
        assert_abs_diff_eq!(area, found.average_precision, epsilon = 1e-12);
    }
}

#[test]
fn matches_scikit_learn_and_scipy() {
    let pairs = (0..30).flat_map(|a| (0..30).map(move |b| (a, b, (a * 7 + b * 3) % 11 == 0)));
    let known: Vec<_> = pairs.collect();
    let predicted: Vec<_> = (known.iter().filter(|(a, b, _)| (a + b) % 4 != 0))
        .map(|&(a, b, real)| (a, b, ((a * 13 + b * 29) % 17 + 6 * usize::from(real)) as f64 / 22.0))
        .collect();
    let found = Assessor::new().run(&scores(&predicted), &reference(&known)).unwrap();
    let calibration = found.calibration.as_ref().unwrap();
    for (ours, theirs) in [
        (found.average_precision, 0.40035957519483856),
        (found.auroc, 0.6856465293965294),
        (found.best_f_score.f_score(), 0.42424242424242425),
        (calibration.brier_score, 0.16012396694214875),
        (found.fisher.p, 7.626664643821918e-08),
        (found.fisher.two_sided_p, 9.309117646458291e-08),
    ] {
        assert_relative_eq!(ours, theirs, max_relative = 1e-11, epsilon = 0.0);
    }
    assert_eq!(found.judged.scope, Scope::AllPairs);
    assert_eq!(calibration.bins.iter().map(|bin| bin.pairs).sum::<u64>(), 870);
    assert_eq!(calibration.bins.last().unwrap().true_share(), 1.0);
    assert!(found.to_string().contains("870 directed: all pairs of 30 genes"), "{found}");
    let json = serde_json::to_string(&found).unwrap();
    assert_eq!(serde_json::from_str::<Assessment>(&json).unwrap(), found);
}

#[test]
fn judges_four_hundred_million_pairs_without_listing_them() {
    let known: Vec<_> = (0..1000).map(|gene| (gene, gene + 1, true)).collect();
    let with_hits = |hits| {
        let predicted: Vec<_> =
            (0..1000).map(|g| (g, g + 1 + usize::from(g >= hits), 0.9)).collect();
        let assessor = Assessor::new().genes((0..20_000).map(name));
        assessor.run(&scores(&predicted), &reference(&known)).unwrap()
    };
    assert_eq!(with_hits(3).judged.unpredicted, 20_000 * 19_999 - 1000);
    assert_relative_eq!(with_hits(3).fisher.p, 2.584143102525566e-09, max_relative = 1e-6);
    assert_abs_diff_eq!(with_hits(500).fisher.log10_p, -2568.0692107568984, epsilon = 1e-5);
    assert!(with_hits(500).to_string().contains("below 1e-2568"));
}

#[test]
fn log_odds_order_the_edges_at_probability_one() {
    let edge = |target, log_odds| serde_json::json!({"regulator": "A", "target": target, "probability": 1, "log_odds": log_odds, "effect": 0});
    let stored = serde_json::json!({"version": 1, "genes": ["A", "B", "C"], "edges": [edge("B", 50), edge("C", 90)]});
    let network: Network = serde_json::from_value(stored).unwrap();
    let known = Reference::from_edges([("A", "C"), ("C", "B")]);
    let assessor = Assessor::new().threshold(1.0);
    let found = assessor.run(&network, &known).unwrap();
    assert_eq!(found.curve[0].precision(), 1.0);
    assert_eq!(found.at_threshold.precision(), 0.5);
    assert_eq!(assessor.run(&Scores::from(&network), &known).unwrap().auroc, found.auroc);
}

#[test]
fn says_why_it_cannot_judge() {
    let known = Reference::from_edges([("gal4", "gal1")]);
    let error = Assessor::new().run(&scores(&[(1, 2, 0.5)]), &known).unwrap_err();
    assert!(error.to_string().ends_with("network has G1, G2; the reference has gal4, gal1"));
    let error = Assessor::new().threshold(f64::NAN).run(&scores(&[]), &known).unwrap_err();
    assert!(matches!(error, AssessError::Threshold(_)));
    assert_eq!(Assessor::new().run(&scores(&[]), &known).unwrap().auroc, 0.5);
}

#[test]
#[ignore = "needs BMA_DATA"]
fn gives_the_published_auroc_of_bmalr_on_dream4() {
    let shared = std::env::var("BMA_DATA").expect("BMA_DATA names the shared folder");
    let network = Network::read(format!("{shared}/reference/bmalr_dream4_multifactorial_1.tsv"));
    let gold = Reference::read(format!("{shared}/data/dream4/multifactorial_1_gold.tsv"));
    let found = Assessor::new().run(&network.unwrap(), &gold.unwrap()).unwrap();
    assert_eq!((found.judged.pairs, found.judged.true_edges), (9900, 176));
    assert_abs_diff_eq!(found.auroc, 0.745, epsilon = 5e-4);
}
