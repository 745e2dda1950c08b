//! Reducing networks and other tools' scores.

use bma::reduce::{Reducer, Rescale, Ties, Verdict};
use bma::{Network, Scores};

#[test]
fn a_network_keeps_its_genes_and_the_order_of_its_edges() {
    let edges = [("A", "B", 0.9), ("B", "C", 0.8), ("A", "C", 0.5), ("C", "C", 0.1)];
    let network = Network::from_edges(edges).unwrap();
    assert_eq!(network.reduce(), network.filter(|edge| edge.probability != 0.5));
    for reducer in [Reducer::new().protect(0.5), Reducer::new().floor(0.85)] {
        assert_eq!(network.reduce_with(&reducer).unwrap(), network);
    }
    assert!(network.reduce_with(&Reducer::new().floor(f64::NAN)).is_err());
    assert_eq!(Network::default().reduce(), Network::default());
}

#[test]
fn other_scores_are_refused_until_rescaled() {
    let with =
        |second| Scores::from_edges([("A", "C", 10.0), ("A", "B", 40.0), ("B", "C", second)]);
    let (importances, signed) = (with(20.0).unwrap(), with(-20.0).unwrap());
    let error = importances.reduce().unwrap_err().to_string();
    assert!(error.contains("A -> C has score 10") && error.contains("by `max`"), "{error}");
    let error = Reducer::new().rescale(Rescale::Max).run(&signed).unwrap_err().to_string();
    assert!(error.contains("B -> C") && error.contains("by `absolute`"), "{error}");

    for (scores, name, direct) in [
        (&importances, "max", 0.25),
        (&signed, "Absolute", 0.25),
        (&importances, "rank", 1.0 / 3.0),
    ] {
        let reduction = Reducer::new().rescale(name.parse().unwrap()).run(scores).unwrap();
        assert_eq!(reduction.verdicts(), [Verdict::Redundant, Verdict::Needed, Verdict::Needed]);
        assert!(reduction.kept().edges().eq(scores.edges().skip(1)));
        assert_eq!(reduction.to_string(), "kept 2 of 3 edges; removed 1");
        let why = &reduction.explanations()[0];
        assert_eq!((why.edge, &why.path[..]), (0, &["A", "B", "C"][..]));
        assert_eq!((why.probability, why.path_probability), (direct, 2.0 * direct));
    }
}

#[test]
fn tied_edges_go_by_name_whatever_their_order() {
    let mut edges = [("A", "C", 1.0), ("A", "B", 1.0), ("B", "C", 1.0), ("C", "B", 1.0)];
    for _ in 0..edges.len() {
        edges.rotate_left(1);
        let scores = Scores::from_edges(edges).unwrap();
        let reduction = Reducer::new().ties(Ties::Remove).run(&scores).unwrap();
        let paths: Vec<_> = reduction.explanations().into_iter().map(|why| why.path).collect();
        assert_eq!(paths, [["A", "C", "B"]]);
    }
}

/// The counts are those of fastBMA and of scipy's Dijkstra.
#[test]
#[ignore = "needs BMA_DATA, and python3 with numpy"]
fn the_workload_graphs_keep_what_the_peers_keep() {
    let shared = std::env::var("BMA_DATA").expect("BMA_DATA names the shared folder");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("graph.tsv");
    for (nodes, edges, kept) in [("2000", "20000", 12_374), ("5000", "100000", 37_803)] {
        let mut command = std::process::Command::new("python3");
        command.arg(format!("{shared}/tools/make_workload.py"));
        assert!(command.args(["graph", nodes, edges, "1"]).arg(&path).status().unwrap().success());
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().map(|line| line.split('\t').collect::<Vec<_>>());
        let scores = Scores::from_edges(lines.map(|f| (f[0], f[1], f[2].parse().unwrap())));
        assert_eq!(scores.unwrap().reduce().unwrap().edges().len(), kept);
    }
}
