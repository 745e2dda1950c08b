//! Which column of a list is which, and which way its scores run.

use bma::io::{GeneList, Role, TableReader};
use bma::{Priors, Reference, Scores};

use crate::{assert_fails, file};

fn best_target(text: &str) -> String {
    let scores = Scores::from_reader(text.as_bytes()).unwrap();
    scores.edges().max_by(|a, b| a.2.total_cmp(&b.2)).unwrap().1.into()
}

fn true_edges(suffix: &str, text: &str) -> Vec<String> {
    let reference = Reference::read(file(suffix, text).path()).unwrap();
    reference.pairs().filter(|pair| pair.2).map(|(from, to, _)| format!("{from}>{to}")).collect()
}

#[test]
fn regulators_come_from_the_right_column_and_rows() {
    let names = |text: &str| GeneList::from_reader(text.as_bytes()).map(|list| list.names);
    let edges = "Target gene,TF\nrecA,lexA\nsulA,lexA\nlacZ,crp\n";
    assert_eq!(names(edges).unwrap(), ["lexA", "crp"]);
    let targets = TableReader::new().genes(file(".csv", edges).path(), Role::Target).unwrap().0;
    assert_eq!(targets.names, ["recA", "sulA", "lacZ"]);
    assert_eq!(names("symbol,Is TF?\nlexA,Yes\nrecA,No\ncrp,yes\n").unwrap(), ["lexA", "crp"]);
    assert_fails(names("symbol,curated\nlexA,Yes\nrecA,No\n"), &["label=2", "unused=2"]);
}

#[test]
fn signed_scores_and_p_values_rank_rightly_or_stop() {
    assert_eq!(best_target("TF,target,FDR\nA,B,0.9\nA,C,1e-8\nA,D,0\n"), "D");
    assert_eq!(best_target("source,target,coef_mean,coef_abs\nA,B,0.4,0.4\nA,C,-2,2\n"), "C");
    assert_eq!(best_target("from,to,correlation\nA,B,0.4\nA,C,-0.9\n"), "C");
    assert_eq!(best_target("from,to,log_odds\nA,B,0.4\nA,C,-9\n"), "B");
    assert_fails(Scores::from_reader(&b"A B 0.4\nA C -0.9\n"[..]), &["best=absolute"]);
    assert_fails(bma::Network::from_reader(&b"TF,target,pvalue\nA,B,0.9\n"[..]), &["p-values"]);
}

#[test]
fn references_as_databases_and_cytoscape_write_them() {
    let expected = ["A>B", "A>C"];
    assert_eq!(true_edges(".sif", "A interacts B C\nD\n"), expected);
    assert_eq!(true_edges(".sif", "A\tbinds to\tB\nA\tbinds to\tC\n"), expected);
    assert_eq!(true_edges(".tsv", "A\tB\tActivation\t123\nA\tC\tUnknown\t45;67\n"), expected);
    assert_eq!(true_edges(".csv", "label,TF,target\n1,A,B\n0,B,C\n1,A,C\n"), expected);
    assert_eq!(true_edges(".csv", ",A,B,C\nA,0,1,1\nB,0,0,0\nC,0,0,0\n"), expected);
    assert_eq!(Scores::from_reader(&b"SRC\tDST\t0.9\nA\tB\t0.5\n"[..]).unwrap().edges().len(), 2);
}

#[test]
fn the_regulators_orient_a_matrix() {
    let tall = ",A,B\nA,0,0.1\nB,0.2,0\nC,0.9,0.3\nD,0.1,0.1\n";
    assert_fails(Priors::from_reader(tall.as_bytes()), &["orientation=columns"]);
    let mut reader = TableReader::new();
    reader.regulators = vec!["a".into(), "b".into()];
    let priors = reader.priors(file(".csv", tall).path()).unwrap().0;
    assert!(priors.edges().any(|edge| edge == ("A", "C", 0.9)));
    assert!(
        reader.scores_from(tall.as_bytes()).unwrap().0.edges().any(|edge| edge == ("A", "C", 0.9))
    );
}
