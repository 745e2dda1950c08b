//! Names match exactly, then loosely, then through the other identifier.

use bma::assess::Assessor;
use bma::io::{ExpressionReader, Role, TableReader};
use bma::{Inference, Reference, Scores};

use crate::{assert_fails, file};

const BY_ID: &str = "gene,a,b,c,d,e\nENSG00000000001.4,1,2,3,5,4\nENSG00000000002.11,4,1,3,2,2\nENSG00000000003.1,2,2,5,1,3\n";

fn report(reader: ExpressionReader, text: &str, regulator: &str) -> String {
    let read = reader.expect_genes("regulators", [regulator]).read_from(text.as_bytes());
    read.map_or_else(|error| error.to_string(), |(_, report)| report.to_string())
}

#[test]
fn versions_and_other_identifiers_match() {
    assert!(report(ExpressionReader::new(), BY_ID, "ENSG00000000002").contains("version"));
    assert!(report(ExpressionReader::new(), BY_ID, "MYC").contains("none of the regulators"));
    let names =
        file(".tsv", "Gene stable ID\tGene name\nENSG00000000002\tMYC\nENSG00000000003\tMAX\n");
    let pairs = TableReader::new().genes(names.path(), Role::GeneIds).unwrap().0.aliases;
    let (expression, _) =
        ExpressionReader::new().gene_names(pairs).read_from(BY_ID.as_bytes()).unwrap();
    assert_eq!(expression.genes(), ["ENSG00000000001.4", "MYC", "MAX"]);
    for regulator in ["MYC", "Myc", "ENSG00000000002"] {
        let inference = Inference::new().regulators([regulator]).min_probability(0.0);
        let network = inference.run(&expression).unwrap();
        assert_eq!(Vec::from_iter(network.edges().map(|edge| edge.regulator)), ["MYC"; 2]);
    }
}

#[test]
fn an_ambiguous_case_matches_nothing() {
    let flies = "gene,a,b,c,d\ndl,1,2,3,5\nDl,4,1,3,2\n";
    assert!(report(ExpressionReader::new(), flies, "Dl").contains("1 of 1 regulators found;"));
    assert!(report(ExpressionReader::new(), flies, "DL").contains("none of the regulators"));
}

#[test]
fn a_reference_matches_as_lists_do_or_stops() {
    let scores =
        Scores::from_reader(&b"lexA recA 0.9\nlexA sulA 0.8\nrecA sulA 0.1\nuvrA lexA 0.1\n"[..])
            .unwrap();
    let assess = |assessor: Assessor, text: &str| {
        assessor.run(&scores, &Reference::from_reader(text.as_bytes()).unwrap())
    };
    let proteins = assess(Assessor::new(), "LexA recA\nLexA sulA\n").unwrap();
    assert_eq!((proteins.average_precision, proteins.matched.by_case), (1.0, 1));
    let loci = "lexA b2699\nlexA b0958\nb2699 b4058\n";
    assert_fails(assess(Assessor::new(), loci), &["only 1 of", "b2699"]);
    let pairs = [("b2699", "recA"), ("sulA", "b0958")].map(|(a, b)| (a.into(), b.into()));
    assert_eq!(assess(Assessor::new().aliases(pairs.into()), loci).unwrap().matched.by_alias, 2);
}
