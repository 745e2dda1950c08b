//! Gene lists, priors, edge lists, references and regression tables.

use bma::io::{EdgeList, GeneList, RegressionTable};
use bma::{Network, Priors, Reference, Scores};

use crate::{assert_fails, written};

#[test]
fn gene_lists() {
    for text in [
        "A\nNA\n7157\n",
        "# mine\n A \n\nNA\nA\n# more\n7157",
        "A, NA, 7157\n",
        "A,TF\nNA,TF\n7157,protein\n",
        "A NA 7157\n",
        "TF\nA\nNA\n7157\n",
        "My list\n\nRegulators\nA\nNA\n7157\n",
        "\"x\"\n\"1\" \"A\"\n\"2\" \"NA\"\n\"3\" \"7157\"\n",
        "\"\",\"x\"\n\"1\",\"A\"\n\"2\",\"NA\"\n\"3\",\"7157\"\n",
        ",0\n0,A\n1,NA\n2,7157\n",
        "family,Symbol\nbZIP,A\nHMG,NA\n,7157\n",
        "A\nNA\tkinase\n7157\ttumour protein\n",
    ] {
        assert_eq!(
            GeneList::from_reader(text.as_bytes()).unwrap().names,
            ["A", "NA", "7157"],
            "{text}"
        );
    }
    assert_fails(GeneList::from_reader(&b"gene\n"[..]), &["no data"]);
}

#[test]
fn priors_as_list_or_matrix() {
    let read = |text: &str| Priors::from_reader(text.as_bytes());
    for text in [
        "A\tB\t0.5\nA\tC\t1\n",
        "A B 0.5\nA C 1\nA B 0.5\n",
        "prior;target;tf\n0,5;B;A\n1;C;A\n",
        "B\tC\nA\t0.5\t1\n",
        ",B,C\nA,0.5,1\n",
        "regulator,B,C\nA,0.5,1\n",
        "target,A\nB,0.5\nC,1\n",
    ] {
        let priors = read(text).unwrap();
        assert_eq!(
            priors.edges().collect::<Vec<_>>(),
            [("A", "B", 0.5), ("A", "C", 1.0)],
            "{text}"
        );
    }
    assert_eq!(read("1 2 0.5\n2 3 1\n").unwrap().edges().next(), Some(("1", "2", 0.5)));
    let per_regulator = Priors::from_regulators([("A", 0.25), ("B", 0.0)]).unwrap();
    assert_eq!(read("A 0.25\nB 0\n").unwrap(), per_regulator);
    assert_eq!(read(&written(|out| per_regulator.write(out))).unwrap(), per_regulator);
    assert_fails(read("A B 0.5\nA C 1.2\n"), &["line 2, column 3", "A → C", "[0, 1]"]);
    assert_fails(read(",B,C\nA,0.5,-1\n"), &["line 2, column 3", "[0, 1]"]);
    assert_fails(read("A B 0.5\nA B 0.6\n"), &["line 2", "two priors"]);
    assert_fails(read("A B NA\nA C 0.6\n"), &["line 1, column 3"]);
    assert_fails(read("A B\nA C\n"), &["probability"]);
}

#[test]
fn edge_lists_from_any_tool() {
    for text in [
        "A\tB\t12.5\nB\tC\t-3\n",
        "TF,target,importance\nA,B,12.5\nB,C,-3\n",
        "#X\tY\t1\nA\tB\t12.5\n# weak ones\nB\tC\t-3\n",
        "one two three\nA B 12.5\nB C -3\n",
        "\"regulatoryGene\" \"targetGene\" \"weight\"\n\"7\" \"A\" \"B\" 12.5\n\"2\" \"B\" \"C\" -3\n",
        ",from,to,pvalue,cor\n0,A,B,0.1,12.5\n1,B,C,0.2,-3\n",
        "0,A,B,12.5\n1,B,C,-3\n",
        "rank,Target,Source,Score\n1,B,A,12.5\n2,C,B,-3\n",
        "A\tB\tseen, twice\t12.5\nB\tC\t\t-3\n",
    ] {
        let reader = bma::io::TableReader::new().set("best", "highest").unwrap();
        let (scores, _) = reader.scores_from(text.as_bytes()).unwrap();
        assert_eq!(
            scores.edges().collect::<Vec<_>>(),
            [("A", "B", 12.5), ("B", "C", -3.0)],
            "{text}"
        );
    }
    for text in ["TF B\nB C\n", "TF\tpd\tB\nB\tpp\tC\n", "source,target\nTF,B\nB,C"] {
        let list = EdgeList::from_reader(text.as_bytes()).unwrap();
        assert!(!list.is_weighted());
        assert_eq!(list.scores().edges().collect::<Vec<_>>(), [("TF", "B", 1.0), ("B", "C", 1.0)]);
    }
    assert_fails(Scores::from_reader(&b"A B 1\nB C\nC D 1\n"[..]), &["line 2", "score"]);
    assert_fails(Scores::from_reader(&b"A B\nB C 1\nC D 1\n"[..]), &["line"]);
    assert_fails(Scores::from_reader(&b"A B high\nB C 1\nC D 1\n"[..]), &["line 1", "high"]);
    assert_fails(Scores::from_reader(&b"from to\nA B 0.5\nC D 0.2\n"[..]), &["targets"]);
    assert_fails(Network::from_reader(&b"A B 1\nB C 2\n"[..]), &["line 2", "probability"]);
    assert_fails(Network::from_reader(&b"A B 1\n\nA B 0\n"[..]), &["line 1", "line 3"]);
}

#[test]
fn lines_are_written_back_unchanged() {
    let text = "# run 1\r\nfrom;to;weight;note\r\nA; B;0,50;\"x\ny\"\r\nB;C;1,0;\r\nA;C;0,1;z";
    let list = EdgeList::from_reader(text.as_bytes()).unwrap();
    assert_eq!(
        written(|out| list.write_kept(out, |edge| edge != 1)),
        text.replace("B;C;1,0;\r\n", "") + "\r\n"
    );
    let marked = written(|out| list.write_marked(out, ["mark"], |edge| [["a", "b;", "c"][edge]]));
    let expected = "# run 1\r\nfrom;to;weight;note;mark\r\nA; B;0,50;\"x\ny\";a\r\nB;C;1,0;;\"b;\"\r\nA;C;0,1;z;c\r\n";
    assert_eq!(marked, expected);
    assert_eq!(list.line(2), Some(6));
    let short = EdgeList::from_reader(&b"A,B,1,note\nB,C,1\n"[..]).unwrap();
    assert_eq!(
        written(|out| short.write_marked(out, ["mark"], |_| ["x"])),
        "A,B,1,note,x\nB,C,1,,x\n"
    );
}

#[test]
fn log_odds_rank_edges_tied_at_one() {
    let text = "regulator\ttarget\tprobability\tlog_odds\teffect\nA\tB\t1\t50\t0\nB\tC\t1\t90\t0\n";
    let scores = Scores::from_reader(text.as_bytes()).unwrap();
    assert_eq!(scores.edges().collect::<Vec<_>>(), [("B", "C", 1.0), ("A", "B", 1f64.next_down())]);
}

#[test]
fn references() {
    let read = |text: &str| Reference::from_reader(text.as_bytes());
    for text in [
        "A\tB\nB\tC\nA\tB\n",
        "Gene1,Gene2,Type\nA,B,+\nB,C,-\n",
        "A B 1\nB C -1\n",
        "tf,target,year\nA,B,1999\nB,C,2004\n",
        "\"Regulator\"\t\"TargetGene\"\n\"1\"\t\"A\"\t\"B\"\n\"2\"\t\"B\"\t\"C\"\n",
    ] {
        assert_eq!(read(text).unwrap(), Reference::from_edges([("A", "B"), ("B", "C")]), "{text}");
    }
    let labelled = Reference::from_pairs([("A", "B", true), ("B", "C", false)]);
    for text in ["A B 1\nB C 0\n", "A,B,TRUE\nB,C,FALSE\n", &written(|out| labelled.write(out))] {
        assert_eq!(read(text).unwrap(), labelled);
    }
    assert_fails(read("A B 0.9\nB C 0.7\n"), &["line 1, column 3", "0.9"]);
    assert_fails(read("A B 1\nA B 0\n"), &["line 2", "both"]);
}

#[test]
fn regression_tables() {
    let read = |text: &str| RegressionTable::from_reader(text.as_bytes(), "y", Some("w"));
    for text in [
        "protein,Y,time,w\n1,5,3,1\n2,6,4,0.5\n",
        "protein y time w\n\"7\" 1 5 3 1\n\"8\" 2 6 4 0.5\n",
        "id,protein,state,y,time,w\n1,1,Ohio,5,3,1\n2,2,Utah,6,4,0.5\n",
    ] {
        let table = read(text).unwrap();
        assert_eq!(table.names, ["protein", "time"], "{text}");
        assert_eq!(table.predictors, bma::faer::mat![[1.0, 3.0], [2.0, 4.0]]);
        assert_eq!((table.response, table.weights), (vec![5.0, 6.0], Some(vec![1.0, 0.5])));
    }
    assert_fails(read("a,b,w\n1,2,3\n"), &["\"y\"", "a, b, w"]);
    assert_fails(read("a,y,w\n1,2,3\nNA,2,3\n"), &["line 3, column 1", "\"a\""]);
    assert_fails(read("a,y,w,y\n1,2,3,4\n"), &["column 2", "column 4"]);
}
