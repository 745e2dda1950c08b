//! A regression's table: factors, gaps and row names.

use bma::bma_search::Regression;
use bma::io::{Missing, RegressionTable, TableReader, write_named_predictions};

use crate::{assert_fails, file, table, written};

fn trial() -> String {
    table("plot,soil,watered,shade,yield", 30, |at| {
        let (soil, watered) = (["clay", "loam", "sand"][at % 3], ["No", "yes"][at / 3 % 2]);
        format!("p{at},{soil},{watered},{},{}.{}", at * 7 % 11, [2, 9, 2][at % 3], at * 3 % 7)
    })
}

#[test]
fn text_becomes_indicators_with_an_overall_probability() {
    let data = RegressionTable::from_reader(trial().as_bytes(), "yield", None).unwrap();
    assert_eq!(data.names, ["soil=loam", "soil=sand", "watered=yes", "shade"]);
    assert_eq!(data.predictors_of("soil"), [0, 1]);
    let regression = Regression::new().names(data.names.clone());
    let fit = regression.fit(data.predictors.as_ref(), &data.response).unwrap();
    let [("soil", soil), ("watered", watered)] = fit.factors()[..] else { panic!("{fit}") };
    assert!(soil > 0.99 && watered < 0.5, "{fit}");

    let new = file(".csv", "plot,shade,watered,soil\nnorth,1,no,loam\nsouth,2,YES,clay\n");
    let (rows, names) = data.read_rows(new.path(), &TableReader::new()).unwrap();
    let predictions = fit.predict(rows.as_ref(), 0.9).unwrap();
    let text = written(|out| write_named_predictions(out, &names.unwrap(), &predictions));
    assert!(text.contains("\nnorth\t9.") && text.contains("\nsouth\t2."), "{text}");
    let unknown = file(".csv", "shade,watered,soil\n1,no,peat\n");
    assert_fails(data.read_rows(unknown.path(), &TableReader::new()), &["line 2", "peat"]);
}

#[test]
fn gaps_stop_it_unless_there_is_a_policy() {
    let gappy = file(".csv", trial().replace("p1,loam,No,7", "p1,loam,No,NA"));
    let read = |missing| TableReader::new().regression(gappy.path(), "yield", None, missing);
    assert_fails(read(Missing::Error), &["line 3", "shade"]);
    let shape = |missing| read(missing).unwrap().predictors.shape();
    let policies = [Missing::DropSamples, Missing::DropGenes, Missing::Impute];
    assert_eq!(policies.map(shape), [(29, 4), (30, 3), (30, 4)]);
    let mean = (0..30).filter(|&at| at != 1).map(|at| f64::from(at * 7 % 11)).sum::<f64>() / 29.0;
    approx::assert_relative_eq!(read(Missing::Impute).unwrap().predictors[(1, 3)], mean);
}
