//! The reducer against Floyd-Warshall and petgraph's `tred`.

use petgraph::algo::tred::{dag_to_toposorted_adjacency_list, dag_transitive_reduction_closure};
use petgraph::prelude::*;
use petgraph::visit::IntoEdgeReferences;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use transitive_reduction::{Error, Reducer, Ties, Verdict, unweighted, unweighted_graph};

type Edge = (usize, usize, f64);

/// The best product over paths between each two nodes, or −1 without a path.
fn best_paths(nodes: usize, edges: impl IntoIterator<Item = Edge>) -> Vec<Vec<f64>> {
    let mut best = vec![vec![-1f64; nodes]; nodes];
    for (a, b, weight) in edges.into_iter().chain((0..nodes).map(|a| (a, a, 1.0))) {
        best[a][b] = best[a][b].max(weight);
    }
    for via in 0..nodes {
        for (a, b) in (0..nodes).flat_map(|a| (0..nodes).map(move |b| (a, b))) {
            if best[a][via] >= 0.0 && best[via][b] >= 0.0 {
                best[a][b] = best[a][b].max(best[a][via] * best[via][b]);
            }
        }
    }
    best
}

/// The rule as stated, with one Floyd-Warshall per edge.
fn twin(nodes: usize, edges: &[Edge], ties: Ties, floor: f64, protect: f64) -> Vec<bool> {
    let mut kept = vec![true; edges.len()];
    let mut order: Vec<usize> = (0..edges.len()).rev().collect();
    order.sort_by_key(|&e| (edges[e].2.to_bits(), edges[e].0, edges[e].1));
    for edge in order {
        let (a, b, weight) = edges[edge];
        let others = (0..edges.len()).filter(|&e| e != edge && kept[e] && edges[e].2 >= floor);
        let best = best_paths(nodes, others.map(|e| edges[e]))[a][b];
        let replaced = match ties {
            Ties::Keep => best > weight * (1.0 + 1e-11),
            Ties::Within(tolerance) => best >= weight * (1.0 - tolerance) * (1.0 - 1e-11),
            _ => best >= weight * (1.0 - 1e-11),
        };
        kept[edge] = a == b || !(floor..protect).contains(&weight) || !replaced;
    }
    kept
}

/// Graphs rich in ties, zeros, ones, loops and parallel edges; some acyclic, some all ones.
fn graphs(nodes: usize, edges: usize) -> impl Strategy<Value = (usize, Vec<Edge>)> {
    (1..=nodes, 0..3, 0..5).prop_flat_map(move |(nodes, shape, weights)| {
        let round = proptest::sample::select(&[0.0, 0.09, 0.25, 0.3, 0.5, 0.81, 0.9, 1.0, 1.0]);
        let edge = (0..nodes, 0..nodes, prop_oneof![round, 0.0..1.0]).prop_map(move |(a, b, w)| {
            let (a, b) = if shape == 0 { (a.max(b), a.min(b)) } else { (a, b) };
            (a, b, if weights == 0 { 1.0 } else { w })
        });
        (Just(nodes), vec(edge, 0..edges))
    })
}

fn ties() -> impl Strategy<Value = Ties> {
    proptest::sample::select(&[Ties::Keep, Ties::Remove, Ties::Within(0.2), Ties::Within(1.0)])
}

fn survivors(reducer: Reducer, edges: &[Edge]) -> Vec<Edge> {
    let reduction = reducer.edges(edges.iter().copied()).unwrap();
    let mut kept: Vec<_> = reduction.kept().map(|edge| edges[edge]).collect();
    kept.sort_by(|a, b| a.partial_cmp(b).unwrap());
    kept
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::with_cases(256)
    })]

    #[test]
    fn equals_the_stated_rule(
        (nodes, edges) in graphs(8, 30),
        ties in ties(),
        floor in proptest::option::of(Just(0.3)),
        protect in proptest::option::of(prop_oneof![Just(0.5), Just(1.0)]),
    ) {
        let mut reducer = Reducer::probabilities().ties(ties);
        reducer = floor.map_or(reducer, |floor| reducer.floor(floor));
        reducer = protect.map_or(reducer, |level| reducer.protect(level));
        let reduction = reducer.indexed(nodes, edges.iter().copied()).unwrap();
        let kept: Vec<_> = reduction.verdicts().iter().map(|verdict| verdict.is_kept()).collect();
        prop_assert_eq!(kept, twin(nodes, &edges, ties, floor.unwrap_or(0.0), protect.unwrap_or(2.0)));
    }

    #[test]
    fn keeps_best_paths_and_explains_with_them((nodes, edges) in graphs(30, 200), ties in ties()) {
        let reduction = Reducer::probabilities().ties(ties).indexed(nodes, edges.clone()).unwrap();
        let before = best_paths(nodes, edges.clone());
        let after = best_paths(nodes, reduction.kept().map(|edge| edges[edge]));
        for (old, new) in before.iter().flatten().zip(after.iter().flatten()) {
            prop_assert_eq!(*old < 0.0, *new < 0.0);
            prop_assert!(matches!(ties, Ties::Within(_)) || (old - new).abs() < 1e-12);
        }
        for (&(a, b, weight), verdict) in edges.iter().zip(reduction.verdicts()) {
            let beaten = a != b && before[a][b] > weight * (1.0 + 1e-11);
            prop_assert!(ties != Ties::Keep || verdict.is_kept() != beaten);
        }
        let detours = reduction.detours();
        prop_assert!(detours.iter().map(|detour| detour.edge).eq(reduction.redundant()));
        for detour in detours {
            let (source, target, _) = edges[detour.edge];
            let (mut at, mut product) = (source, 1.0);
            for step in detour.path {
                prop_assert_eq!((edges[step].0, reduction.verdicts()[step]), (at, Verdict::Needed));
                (at, product) = (edges[step].1, product * edges[step].2);
            }
            prop_assert_eq!(at, target);
            prop_assert!((product - after[source][target]).abs() + (product - detour.weight).abs() < 1e-12);
        }
    }

    #[test]
    fn is_idempotent_and_ignores_edge_order((_, mut edges) in graphs(30, 120), ties in ties()) {
        let reducer = Reducer::probabilities().ties(ties);
        let kept = survivors(reducer, &edges);
        prop_assert_eq!(&survivors(reducer, &kept), &kept);
        edges.reverse();
        prop_assert_eq!(survivors(reducer, &edges), kept);
    }

    #[test]
    fn distances_agree_with_probabilities(
        edges in vec((0..12usize, 0..12usize, 0..6), 0..60),
        ties in prop_oneof![Just(Ties::Keep), Just(Ties::Remove)],
    ) {
        let weighted = |weight: fn(i32) -> f64| edges.iter().map(move |&(a, b, k)| (a, b, weight(k)));
        let distances = Reducer::distances().ties(ties).floor(4.5e-200).protect(1.5e-200);
        let probabilities = Reducer::probabilities().ties(ties).floor(0.05).protect(0.4);
        let by_distance = distances.edges(weighted(|k| f64::from(k) * 1e-200)).unwrap();
        let by_probability = probabilities.edges(weighted(|k| 0.5f64.powi(k))).unwrap();
        prop_assert_eq!(by_distance.verdicts(), by_probability.verdicts());
    }

    #[test]
    fn equals_tred_on_unweighted_dags(pairs in vec((0..40u32, 1..12u32), 1..200)) {
        let mut graph = DiGraph::<(), ()>::from_edges([(0, 60)]);
        for (from, climb) in pairs {
            graph.update_edge(from.into(), (from + climb).into(), ());
        }
        let order: Vec<_> = graph.node_indices().collect();
        let (sorted, _) = dag_to_toposorted_adjacency_list::<_, u32>(&graph, &order);
        let (reduced, _) = dag_transitive_reduction_closure(&sorted);
        let mut theirs: Vec<_> = reduced.edge_references().map(|e| (e.source().into(), e.target().into())).collect();
        let reduction = unweighted_graph(&graph).unwrap();
        let mut ours: Vec<_> = reduction.kept().filter_map(|edge| graph.edge_endpoints(edge)).collect();
        theirs.sort();
        ours.sort();
        prop_assert_eq!(ours, theirs);
    }
}

#[test]
fn the_shortcut_goes_only_when_the_product_exceeds_it() {
    for (direct, kept) in [(0.71, 2), (0.72, 3), (0.73, 3)] {
        let edges = [(0, 1, 0.9), (1, 2, 0.8), (0, 2, direct)];
        assert_eq!(survivors(Reducer::probabilities(), &edges).len(), kept);
    }
}

#[test]
fn distance_tolerance_is_relative() {
    let edges = [(0, 1, 60.0), (1, 2, 50.0), (0, 2, 100.0)];
    let kept = |t| survivors(Reducer::distances().ties(Ties::Within(t)), &edges).len();
    assert_eq!((kept(0.09), kept(0.1)), (3, 2));
}

#[test]
fn deep_graphs_need_neither_stack_nor_quadratic_time() {
    let depth = 50_000;
    let ladder = (0..depth).flat_map(|node| [(node, node + 1, 1.0), (node, node + 2, 0.5)]);
    let edges = ladder.chain([(0, depth, 0.1)]);
    assert_eq!(unweighted(edges.clone().map(|e| (e.0, e.1))).unwrap().kept().count(), depth + 1);
    let reduction = Reducer::probabilities().ties(Ties::Remove).indexed(depth + 2, edges).unwrap();
    assert_eq!(reduction.kept().count(), depth + 1);
    assert_eq!(reduction.detours_where(|edge| edge == 2 * depth)[0].path.len(), depth);
}

#[test]
fn takes_graphs_with_holes_and_graph_maps() {
    let edges = [(0, 1, 0.9), (1, 2, 0.9), (2, 3, 0.9), (1, 3, 0.5)];
    let mut stable = StableDiGraph::<(), f64>::from_edges(edges);
    stable.remove_node(0.into());
    let reduction = Reducer::probabilities().graph(&stable, |edge| *edge.weight()).unwrap();
    assert!(reduction.redundant().eq([EdgeIndex::new(3)]));
    let map = DiGraphMap::<u32, f64>::from_edges(edges);
    let reduction = Reducer::probabilities().graph(&map, |edge| *edge.2).unwrap();
    assert_eq!(reduction.detours()[0].path, [(1, 2), (2, 3)]);
}

#[test]
fn errors_name_the_edge_or_setting() {
    for weight in [f64::NAN, -0.1, 1.1, f64::INFINITY] {
        let error =
            Reducer::probabilities().edges([('b', 'c', 1.0), ('b', 'a', weight)]).unwrap_err();
        assert!(error.to_string().starts_with(&format!("edge 1 ('b' -> 'a') has weight {weight}")));
    }
    assert!(Reducer::distances().edges([(0, 1, -1.0)]).is_err());
    let error = Reducer::distances().indexed(2, [(0, 2, 1.0)]).unwrap_err();
    assert_eq!(error, Error::Node { edge: 0, node: 2, node_count: 2 });
    let error = Reducer::probabilities().floor(2.0).indexed(0, []).unwrap_err();
    assert_eq!(error.to_string(), "the floor is 2, which is not between 0 and 1");
}
