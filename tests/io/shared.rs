//! Every file of the benchmark data opens as it is. `BMA_DATA` is the folder that holds `data/`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bma::io::{ExpressionReader, GeneList, Orientation, RegressionTable};
use bma::{Expression, Priors, Reference};

use crate::assert_fails;

fn data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BMA_DATA").expect("BMA_DATA is not set"))
        .join("data")
        .join(name)
}

#[test]
#[ignore = "needs BMA_DATA"]
fn expression_files() {
    let report =
        |reader: ExpressionReader, name: &str| reader.read(data(name)).unwrap().1.to_string();
    let plain = |name: &str| report(ExpressionReader::new(), name);
    for n in 1..=5 {
        assert_eq!(
            plain(&format!("dream4/timeseries_{n}.tsv")),
            "210 samples × 100 genes; 10 time series"
        );
        assert_eq!(plain(&format!("dream4/multifactorial_{n}.tsv")), "100 samples × 100 genes");
    }
    assert_eq!(plain("yeast100/timeseries.tsv"), "582 samples × 100 genes; 97 time series");
    assert_eq!(plain("ecoli/expression.tsv"), "177 samples × 1,081 genes");
    assert_eq!(plain("hsmm/expression_log2.tsv.gz"), "271 samples × 9,337 genes");
    assert_eq!(plain("sachs/expression.tsv"), "7,466 samples × 11 genes");
    assert_eq!(plain("formats/10x_v1"), "12 samples × 343 genes");
    assert_eq!(plain("formats/10x_v3"), "1,107 samples × 507 genes");
    #[cfg(feature = "h5ad")]
    assert!(plain("formats/pbmc_csr.h5ad").starts_with("700 samples × 765 genes; unused: obs"));

    let regulators = GeneList::read(data("bsubtilis/regulators.txt")).unwrap().names;
    assert_eq!(
        report(
            ExpressionReader::new().expect_genes("regulators", regulators),
            "bsubtilis/expression.tsv.gz"
        ),
        "266 samples × 4,218 genes; 239 of 239 regulators found; genes in rows"
    );
    assert_fails(Expression::read(data("formats/beeline_expression.csv")), &["cannot tell"]);
    let in_rows = ExpressionReader::new().orientation(Orientation::GenesInRows);
    assert_eq!(
        report(in_rows, "formats/beeline_expression.csv"),
        "2,000 samples × 19 genes; genes in rows"
    );
}

#[test]
#[ignore = "needs BMA_DATA"]
fn other_files() {
    for (name, count) in [
        ("bsubtilis/gold.tsv", 3070),
        ("ecoli/gold.tsv", 2066),
        ("sachs/gold.tsv", 20),
        ("yeast100/gold.tsv", 287),
        ("formats/beeline_gold.csv", 79),
        ("dream4/timeseries_1_gold.tsv", 176),
        ("dream4/multifactorial_2_gold.tsv", 249),
    ] {
        assert_eq!(Reference::read(data(name)).unwrap().edges().count(), count, "{name}");
    }
    let [list, matrix] = ["list", "matrix"].map(|form| {
        let priors = Priors::read(data(&format!("yeast100/priors_{form}.tsv"))).unwrap();
        priors
            .edges()
            .map(|(from, to, prior)| (format!("{from} {to}"), prior))
            .collect::<BTreeMap<_, _>>()
    });
    assert_eq!((list.len(), &list), (10_000, &matrix));
    assert_eq!(GeneList::read(data("ecoli/regulators.txt")).unwrap().names.len(), 159);
    let crime = RegressionTable::read(data("uscrime_log.tsv"), "y", None).unwrap();
    assert_eq!(crime.predictors.shape(), (47, 15));
}
