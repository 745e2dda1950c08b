//! Building, cutting, storing and combining networks.

use bma::{Network, NetworkError, Scores};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn sample() -> Network {
    let edges =
        [("B", "C", 0.8), ("A", "C", 0.8), ("A", "B", 1.0), ("C", "D", 0.0), ("D", "A", 0.95)];
    Network::from_edges(edges).unwrap()
}

fn listed(network: &Network) -> String {
    network.edges().map(|edge| format!("{}{} ", edge.regulator, edge.target)).collect()
}

#[test]
fn cuts_and_lookups() {
    let network = sample();
    assert_eq!(listed(&network), "AB DA AC BC CD ");
    assert!(network.edges().all(|edge| edge.log_odds.is_finite()));
    assert_eq!(listed(&network.with_min_probability(0.95).unwrap()), "AB DA ");
    assert_eq!(listed(&network.top(3)), "AB DA AC ");
    assert_eq!(listed(&network.top_per_regulator(1)), "AB DA BC CD ");
    assert_eq!(listed(&network.top_per_target(1)), "AB DA AC CD ");
    assert_eq!(listed(&network.neighbourhood("B").unwrap()), "AB AC BC ");
    // AC alone would pass at 0.1, but it ties with BC.
    assert_eq!(listed(&network.at_false_discovery_rate(0.1).unwrap()), "AB DA ");
    assert_eq!(listed(&network.at_false_discovery_rate(0.025).unwrap()), "AB DA ");
    assert_eq!(listed(&network.at_false_discovery_rate(0.12).unwrap()), "AB DA AC BC ");
    assert!((network.expected_false_discovery_rate() - 0.29).abs() < 1e-12);
    assert!(network.with_min_probability(f64::NAN).is_err());
    assert_eq!(network.edge("D", "A").unwrap().probability, 0.95);
    assert!(network.edge("A", "D").is_none());
    assert_eq!((network.regulators_of("C").count(), network.targets_of("E").count()), (2, 0));
    let graph = network.to_petgraph();
    assert_eq!((graph.node_count(), graph.edge_count()), (4, 5));
    assert!(graph.raw_edges().iter().all(|edge| graph[edge.source()] == edge.weight.regulator));
}

#[test]
fn bad_edges_are_refused_when_built_and_when_loaded() {
    let error = Network::from_edges([("A", "B", 1.5)]).unwrap_err();
    assert!(error.to_string().starts_with("edge A -> B has probability 1.5"));
    let error = Scores::from_edges([("A", "B", f64::NAN)]).unwrap_err();
    assert!(matches!(error, NetworkError::NotFinite { .. }));

    let json = serde_json::to_string(&sample()).unwrap();
    assert_eq!(serde_json::from_str::<Network>(&json).unwrap(), sample());
    for (good, bad, message) in [
        (r#""version":1"#, r#""version":3"#, "format version 3"),
        (r#"["B","C""#, r#"["B","B","C""#, "gene B is listed twice"),
        (r#""target":"D""#, r#""target":"E""#, "names gene E"),
        (r#""target":"B""#, r#""target":"C""#, "A -> C is listed twice"),
        ("0.95", "-0.95", "not between 0 and 1"),
    ] {
        let error = serde_json::from_str::<Network>(&json.replace(good, bad)).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(2), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn edges_sort_by_probability_then_name(edges in btree_map(("[a-e]", "[a-e]"), 0..4u8, 0..20)) {
        let mut edges: Vec<_> = edges.iter().map(|((a, b), &p)| (&**a, &**b, f64::from(p) / 3.0)).collect();
        let network = Network::from_edges(edges.iter().rev().copied()).unwrap();
        edges.sort_by(|a, b| b.2.total_cmp(&a.2));
        prop_assert_eq!(Scores::from(&network).edges().map(|(a, b, p)| format!("{a}{b}{p}")).collect::<String>(),
            edges.iter().map(|(a, b, p)| format!("{a}{b}{p}")).collect::<String>());
    }

    #[test]
    fn mean_rank_equals_counting(lists in vec(vec(("[a-c]", "[a-c]", (-2..3).prop_map(f64::from)), 0..9), 1..4)) {
        let scores: Vec<_> = lists.iter().map(|list| Scores::from_edges(list.clone()).unwrap()).collect();
        let union: std::collections::BTreeSet<_> = lists.iter().flatten().map(|e| (&*e.0, &*e.1)).collect();
        let combined = Scores::mean_rank(&scores);
        prop_assert_eq!(combined.edges().len(), union.len());
        for (a, b, found) in combined.edges() {
            let rank = |list: &Scores| {
                let score = |pair| list.edges().filter(|e| (e.0, e.1) == pair).fold(-9.0, |s, e| e.2.max(s));
                let above = union.iter().filter(|&&pair| score(pair) > score((a, b))).count();
                let level = union.iter().filter(|&&pair| score(pair) == score((a, b))).count();
                above as f64 + (level + 1) as f64 / 2.0
            };
            let mean = scores.iter().map(rank).sum::<f64>() / scores.len() as f64;
            prop_assert!((found - (union.len() as f64 + 1.0 - mean)).abs() < 1e-12);
        }
    }
}

#[test]
fn lookups_equal_scanning_the_edges() {
    let pairs = (0..30_u32).flat_map(|from| (0..30).map(move |to| (from, to)));
    let edges = pairs.filter(|(from, to)| (from * from + 3 * to) % 7 < 3);
    let edge =
        |(from, to)| (format!("g{from}"), format!("g{to}"), f64::from(from * to % 11) / 11.0);
    let network = Network::from_edges(edges.map(edge)).unwrap();
    for gene in (0..31).map(|gene| format!("g{gene}")) {
        assert!(
            network.targets_of(&gene).eq(network.edges().filter(|edge| edge.regulator == gene))
        );
        assert!(
            network.regulators_of(&gene).eq(network.edges().filter(|edge| edge.target == gene))
        );
        for other in network.genes() {
            let scanned =
                network.edges().find(|edge| edge.regulator == gene && edge.target == other);
            assert_eq!(network.edge(&gene, other), scanned);
        }
    }
}
