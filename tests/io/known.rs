//! Known edges, as databases and people write them.

use bma::KnownEdges;
use bma::Sign::{self, Activates, Represses, Unknown};
use bma::io::TableReader;

use crate::{assert_fails, file, written};

fn read(text: &str) -> KnownEdges {
    KnownEdges::from_reader(text.as_bytes()).unwrap_or_else(|error| panic!("{error}: {text}"))
}

/// Gata1 → Hbb, Gata1 → Alas2 and Sox2 → Nes.
fn three(weights: [f64; 3], signs: [Sign; 3]) -> KnownEdges {
    let pairs = [("Gata1", "Hbb"), ("Gata1", "Alas2"), ("Sox2", "Nes")];
    KnownEdges::from_signed((0..3).map(|at| (pairs[at].0, pairs[at].1, weights[at], signs[at])))
        .unwrap()
}

const SIGNED: [Sign; 3] = [Activates, Represses, Activates];

#[test]
fn pairs_in_any_dress() {
    for text in [
        "Gata1\tHbb\nGata1\tAlas2\nSox2\tNes\n",
        "target;source\nNes;Sox2\nHbb;Gata1\nAlas2;Gata1\nHbb;Gata1\n",
        "Gata1 Hbb 1\nGata1 Alas2 1\nSox2 Hbb 0\nSox2 Nes 1\n",
        "Gata1,Hbb,22983008\nGata1,Alas2,1093321\nSox2,Nes,7700112\n",
        "TF,target,is_directed,curation_effort\nGata1,Hbb,0,3\nGata1,Alas2,1,0\nSox2,Nes,1,1\n",
        "chr,start,TF,gene,distance\nc1,5,Gata1,Hbb,-353\nc1,9,Gata1,Alas2,0\nc2,7,Sox2,Nes,12\n",
        "TF,gene,distance_to_TSS\nGata1,Hbb,-353\nGata1,Alas2,0\nSox2,Nes,12\n",
        ",Gata1,Sox2\nHbb,1,0\nAlas2,1,\nNes,0,1\nMyc,0,0\n",
        "\tHbb\tAlas2\tNes\nGata1\t1\t1\t0\nSox2\t0\t0\t1\n",
    ] {
        assert_eq!(read(text), three([1.0; 3], [Unknown; 3]), "{text}");
    }
    let sets = file(".gmt", "Gata1\tred cells\tHbb\tAlas2\nSox2\t\tNes\n");
    assert_eq!(KnownEdges::read(sets.path()).unwrap(), three([1.0; 3], [Unknown; 3]));
}

#[test]
fn signs_as_numbers_or_words() {
    for text in [
        "source,target,weight\nGata1,Hbb,1\nGata1,Alas2,-1\nSox2,Nes,1\n",
        "Gata1\tHbb\tActivation\t1000001\nGata1\tAlas2\tRepression\t1000002;1000005\nSox2\tNes\tACTIVATION\t1000003\n",
        "TF\tTarget\tRegulation\tReference\nGata1\tHbb\t+\t11\nGata1\tAlas2\t-\t12\nSox2\tNes\t+\t13\n",
        "Gata1 activates Hbb\nGata1 inhibits Alas2\nSox2 activates Nes\n",
        "source,target,is_stimulation,is_inhibition\nGata1,Hbb,True,False\nGata1,Alas2,False,True\nSox2,Nes,True,False\n",
        ",Gata1,Sox2\nHbb,1,0\nAlas2,-1,0\nNes,0,1\n",
    ] {
        assert_eq!(read(text), three([1.0; 3], SIGNED), "{text}");
    }
    let disputed =
        "Gata1,Hbb,up\nGata1,Hbb,down\nGata1,Alas2,Unknown\nGata1,Alas2,down\nSox2,Nes,Unknown\n";
    assert_eq!(read(disputed), three([1.0; 3], [Unknown, Represses, Unknown]));
}

#[test]
fn weights_and_grades() {
    let graded = three([1.0, 0.5, 1.0 / 3.0], SIGNED);
    for text in [
        "tf,confidence,target,mor\nGata1,A,Hbb,1\nGata1,B,Alas2,-1\nSox2,C,Nes,1\n",
        "source,confidence,target,weight\nGata1,A,Hbb,1\nGata1,B,Alas2,-1\nSox2,C,Nes,1\n",
        "Gata1\tHbb\t+\tC\nGata1\tAlas2\t-\tS\nSox2\tNes\t+\tW\n",
        "Gata1\tHbb\tactivator\tConfirmed\nGata1\tAlas2\trepressor\tStrong\nSox2\tNes\tactivator\tWeak\n",
        "# RegulonDB\n1)regulatorId\t2)regulatorName\t3)RegulatorGeneName\t4)regulatedId\t5)regulatedName\t6)function\t7)confidenceLevel\n\
         R1\tGATA\tGata1\tN1\tHbb\t+\tC\nR1\tGATA\tGata1\tN2\tAlas2\t-\tS\nR2\tSOX\tSox2\tN3\tNes\t+\tW\n",
        &written(|output| graded.write(output)),
    ] {
        assert_eq!(read(text), graded, "{text}");
    }
    let inferred = "regulator,target,probability,log_odds,effect,known\nGata1,Hbb,0.9,2.2,3,1\nGata1,Alas2,0.5,0,-0.1,0\nSox2,Nes,0.2,-1.4,1,0\n";
    assert_eq!(read(inferred), three([0.9, 0.5, 0.2], SIGNED));
    assert_eq!(
        read("TF,target,score\nGata1,Hbb,7\nGata1,Alas2,NA\nSox2,Nes,3\n"),
        three([7.0, 3.0, 3.0], [Unknown; 3])
    );
    let tested = read("TF,target,pvalue\nGata1,Alas2,1e-8\nGata1,Hbb,0\nSox2,Nes,0.01\n");
    let weights = Vec::from_iter(tested.edges().map(|edge| edge.weight.round()));
    assert_eq!(weights, [8.0, 308.0, 2.0]);

    let table = file(".csv", "TF,target,x,y\nGata1,Hbb,5,2\nGata1,Alas2,-5,3\nSox2,Nes,5,4\n");
    let reader = TableReader::new().set("score", "y").unwrap().set("sign", "x").unwrap();
    assert_eq!(reader.known(table.path()).unwrap().0, three([2.0, 3.0, 4.0], SIGNED));
}

#[test]
fn mistakes_are_named() {
    let read = |text: &str| KnownEdges::from_reader(text.as_bytes());
    assert_fails(read("TF,target,weight\nA,B,1\nA,C,2\nA,D,many\n"), &["line 4", "many"]);
    assert_fails(read("TF,target,mor\nA,B,1\nA,C,(1)\n"), &["line 3", "the sign"]);
    let reversed = String::from_iter((0..30).map(|at| format!("gene{at},R{}\n", at % 3)));
    assert_fails(read(&reversed), &["looks like the targets", "regulator=2"]);
    let square = read(",R,a,b,c\nR,0,0,0,0\na,1,0,0,0\nb,1,0,0,0\nc,1,0,0,0\n").unwrap();
    assert!(square.edges().all(|edge| edge.regulator == "R"));
    assert_fails(read("Gata1,Hbb,0\nGata1,Nes,0\n"), &["no edges"]);
    assert_fails(read("Gata1\nSox2\n"), &["regulators", "targets"]);
}
