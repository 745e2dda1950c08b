//! What the figures hold, and that any names and shapes can be drawn.
#![cfg(feature = "plot")]

use bma::assess::Assessor;
use bma::plot::{self, PlotError};
use bma::{Network, Reference, Scores};
use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The position and content of each text element.
fn texts(svg: &str) -> Vec<(f64, f64, &str)> {
    let elements = svg.split("<text ").skip(1).map(|element| {
        let quoted: Vec<_> = element.split('"').collect();
        let content = element.split(['>', '<']).nth(1).unwrap();
        (quoted[1].parse().unwrap(), quoted[3].parse().unwrap(), content)
    });
    elements.collect()
}

fn labels(plot: &plot::Plot) -> Vec<String> {
    texts(&plot.to_svg()).into_iter().map(|text| text.2.to_owned()).collect()
}

fn chain() -> Network {
    Network::from_edges([("A", "B", 0.9), ("B", "C", 0.8), ("C", "D", 0.7), ("A", "C", 0.1)])
        .unwrap()
}

#[test]
fn a_network_shows_the_chosen_genes() {
    let genes =
        |plot| labels(&plot).into_iter().take_while(|label| label.len() == 1).collect::<String>();
    assert_eq!(genes(plot::network(&chain(), 2).unwrap()), "ABC");
    assert_eq!(genes(plot::neighbourhood(&chain(), "C", 2).unwrap()), "BCD");
    assert!(matches!(plot::neighbourhood(&chain(), "E", 2), Err(PlotError::UnknownGene(_))));
    assert!(matches!(plot::network(&Network::default(), 9), Err(PlotError::Empty(_))));
    let star = Network::from_edges((0..1001).map(|gene| ("hub", gene.to_string(), 0.5))).unwrap();
    assert!(matches!(plot::network(&star, usize::MAX), Err(PlotError::TooMany { .. })));
}

#[test]
fn names_stay_text() {
    let network =
        Network::from_edges([("<b>&", r"$\alpha$", 1.0), ("a\u{1}b", r"\$", 1.0)]).unwrap();
    let found = labels(&plot::network(&network, 9).unwrap());
    assert_eq!(found[..4], ["&lt;b&gt;&amp;", r"$\alpha$", "a\u{fffd}b", r"\$"]);
}

#[test]
fn legends_give_the_figures() {
    let reference = Reference::from_edges([("A", "B"), ("C", "D")]);
    let ours = Assessor::new().run(&chain(), &reference).unwrap();
    let scores = Scores::from_edges([("A", "B", 7.0)]).unwrap();
    let theirs = Assessor::new().run(&scores, &reference).unwrap();
    let both = [("ours", &ours), ("theirs", &theirs)];
    let found = labels(&plot::curves(both).unwrap()).join(" ");
    assert!(found.ends_with("ours theirs random AP 0.833 0.583 AUROC 0.950 0.750"), "{found}");
    assert_eq!(labels(&plot::calibration([both[0]]).unwrap()).last().unwrap(), "0.0625");
    assert!(plot::calibration(both).unwrap_err().to_string().contains("theirs"));
}

#[test]
fn a_regression_lists_its_likeliest_variables_first() {
    let columns = bma::faer::Mat::from_fn(40, 3, |row, column| ((row * (column + 2)) as f64).sin());
    let response: Vec<_> =
        (0..40).map(|row| 3.0 * columns[(row, 2)] - columns[(row, 1)] + (row % 3) as f64).collect();
    let regression = bma::bma_search::Regression::new().names(["noise", "weak", "strong"]);
    let fit = regression.fit(columns.as_ref(), &response).unwrap();
    let found = labels(&plot::regression(&fit, 2).unwrap()).join(" ");
    let best = 100.0 * fit.posterior().models().next().unwrap().probability;
    assert!(found.contains(&format!("Inclusion probability strong weak {best:.0} ")), "{found}");
}

#[test]
fn saves_by_extension() {
    let folder = tempfile::tempdir().unwrap();
    let plot = plot::network(&chain(), 9).unwrap().with_title("Chain");
    for (name, start) in [("a.svg", &b"<svg"[..]), ("a.PNG", b"\x89PNG")] {
        plot.save(folder.path().join(name)).unwrap();
        assert!(std::fs::read(folder.path().join(name)).unwrap().starts_with(start));
    }
    assert!(matches!(plot.save(folder.path().join("a.pdf")), Err(PlotError::Extension(_))));
    assert!(matches!(plot.save(folder.path().join("none/a.svg")), Err(PlotError::Write(_))));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::with_cases(40)
    })]

    #[test]
    fn genes_never_overlap(edges in btree_map(("G1[0-9]|G2[0-5]", "G[12][0-9]"), 0.0..1.0, 1..60)) {
        let network = Network::from_edges(edges.iter().map(|((a, b), &p)| (a, b, p))).unwrap();
        let svg = plot::network(&network, 60).unwrap().to_svg();
        prop_assert!(!svg.contains("NaN"));
        let genes = &texts(&svg)[..network.genes().len()];
        for (index, a) in genes.iter().enumerate() {
            prop_assert!(a.0 > 16.0 && a.1 > 16.0);
            prop_assert!(genes[..index].iter().all(|b| (a.0 - b.0).abs() > 34.0 || (a.1 - b.1).abs() > 18.0));
        }
    }
}

#[test]
fn a_regulon_has_its_known_and_new_targets_apart() {
    let text = "regulator,target,probability,known\nFur,old,0.99,1\nFur,<new>,0.7,0\nFur,weak,0.1,0\nX,Fur,0.9,0\n";
    let network = Network::from_reader(text.as_bytes()).unwrap();
    let svg = plot::regulon(&network, "fur", 1).unwrap().to_svg();
    let left_of = |name: &str| texts(&svg).iter().find(|text| text.2 == name).map(|text| text.0);
    let order =
        ["old", "New targets of Fur: 1 likely", "&lt;new&gt;"].map(|name| left_of(name).unwrap());
    assert!(order.is_sorted() && left_of("weak").is_none());
    assert!(matches!(plot::regulon(&network, "old", 5), Err(PlotError::Empty(_))));
}

#[test]
fn a_heat_map_names_groups_and_pools_many_samples() {
    let simulated =
        bma::simulate::Simulator::new(60).regulators(4).steady_states(700).run().unwrap();
    let activities =
        bma::regulons::Activities::new(&simulated.expression, &simulated.known(1.0)).unwrap();
    assert!(
        labels(&plot::heat_map(&activities, 30).unwrap())
            .contains(&"700 samples in their order, 3 to a column".into())
    );
    let comparison = activities.compare((0..700).map(|at| ["early", "late"][at / 350])).unwrap();
    let found = labels(&plot::heat_map(comparison.means(), 3).unwrap());
    assert!(
        found.iter().filter(|it| it.starts_with('G')).count() == 3
            && found.contains(&"late".into())
    );
}
