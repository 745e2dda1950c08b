//! Time series, covariates and knock-outs, in the table or in a sample sheet.

use bma::Expression;
use bma::io::{ExpressionReader, Missing, ReadError};

use crate::{assert_fails, columns};

fn points(expression: &Expression) -> Vec<(usize, f64)> {
    expression.time_points().unwrap().iter().map(|point| (point.series, point.time)).collect()
}

fn series(text: &str) -> Result<Vec<usize>, ReadError> {
    Ok(points(&Expression::from_reader(text.as_bytes())?).iter().map(|point| point.0).collect())
}

fn with_sheet(sheet: &str, missing: Missing) -> Result<Expression, ReadError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("sheet.csv");
    std::fs::write(&path, sheet).unwrap();
    let table = "gene,a,b,c,d,e\nA,1,2,3,4,5\nB,5,3,1,2,2\n";
    Ok(ExpressionReader::new().sample_sheet(path).missing(missing).read_from(table.as_bytes())?.0)
}

#[test]
fn every_layout_of_time_series_reads_alike() {
    for text in [
        "Name,replicate,time,A\na,1,0,1\nb,1,10,2\nc,2,0,3\nd,2,10,4\n",
        "\"Time\"\t\"A\"\n\n0\t1\n10\t2\n\n0\t3\n10\t4\n",
        "A,Time (h)\n1,0\n2,10\n3,0\n4,10\n",
        ",rep,TIME,A\na,x,0,1\nb,x,10,2\nc,y,0,3\nd,y,10,4\n",
        ",a,b,c,d\ntime,0,10,0,10\nseries,x,x,y,y\nA,1,2,3,4\n",
        "time,0,10,0,10\nA,1,2,3,4\n",
        "gene,replicate,time,value\nA,1,0,1\nA,1,10,2\nA,2,0,3\nA,2,10,4\n",
    ] {
        let expression = Expression::from_reader(text.as_bytes()).unwrap();
        assert_eq!(points(&expression), [(0, 0.0), (0, 10.0), (1, 0.0), (1, 10.0)], "{text}");
        assert_eq!(columns(&expression), [[1.0, 2.0, 3.0, 4.0]], "{text}");
    }
}

#[test]
fn series_follow_from_the_times_and_blank_lines() {
    assert_eq!(series("time,A\n3,1\n1,2\n4,3\n2,4\n").unwrap(), [0; 4]);
    assert_eq!(series("time,A\n0,1\n1,2\n\n5,3\n6,4\n").unwrap(), [0, 0, 1, 1]);
    assert_eq!(series("time,A\n0,1\n\n1,2\n2,3\n0,4\n1,5\n").unwrap(), [0, 0, 0, 1, 1]);
    assert_eq!(series("time,A\n0,1\n1,2\n0,3\n0,4\n1,5\n").unwrap(), [0, 0, 1, 2, 2]);
    // Replicates, in the order of their times or in none.
    assert_eq!(series("time,A\n0,1\n0,2\n1,3\n1,4\n").unwrap(), [0; 4]);
    assert_eq!(series("time,A\n1,1\n0,2\n1,3\n0,4\n").unwrap(), [0; 4]);
    assert_eq!(series("series,time,A\n1,0,1\n1,1,2\n1,2,3\n1,1,4\n").unwrap(), [0; 4]);
    let labelled = |heading: &str, [a, b, c, d]: [&str; 4]| {
        series(&format!("time,{heading},A\n0,{a},1\n0,{b},2\n1,{c},3\n1,{d},4\n")).unwrap()
    };
    assert_eq!(labelled("replicate", ["1.1", "1.10", "1.1", "1.10"]), [0, 1, 0, 1]);
    assert_eq!(labelled("condition", ["heat", "cold", "Heat", "COLD"]), [0, 1, 0, 1]);
    assert_eq!(labelled("knockout", ["WT", "A", "control", "A"]), [0, 1, 0, 1]);
}

#[test]
fn times_may_have_units_and_prefixes() {
    let times = |cells: [&str; 4]| {
        let rows = cells.iter().zip(1..).map(|(cell, value)| format!("{cell};{value}\n"));
        let text = format!("time;A\n{}", String::from_iter(rows));
        Expression::from_reader(text.as_bytes())
            .map(|it| Vec::from_iter(points(&it).into_iter().map(|point| point.1)))
    };
    for (cells, expected) in [
        (["0h", "30\u{a0}min", "1.5 H", "1d"], [0.0, 30.0, 90.0, 1440.0]),
        (["0", "15m", "2 hrs", "T4h"], [0.0, 15.0, 120.0, 240.0]),
        (["day 0", "Day2", "D10", "2 weeks"], [0.0, 2.0, 10.0, 14.0]),
        (["T0", "t1", "T2", "T10"], [0.0, 1.0, 2.0, 10.0]),
        (["-2h", "0", "24hpi", "48hpi"], [-2.0, 0.0, 24.0, 48.0]),
    ] {
        assert_eq!(times(cells).unwrap(), expected);
    }
    assert_fails(times(["0", "1h", "2", "3"]), &["line 4", "\"1h\"", "\"2\""]);
    assert_fails(times(["E10.5", "E12", "P0", "P7"]), &["line 4", "\"P0\""]);
    assert_fails(times(["early", "1", "2", "3"]), &["line 2", "\"early\""]);
    assert_fails(times(["day-1", "day-2", "day-3", "day-4"]), &["\"day-1\""]);
}

#[test]
fn a_sheet_may_name_each_predecessor() {
    let sheet = "isTs,prevCol,del.t,condName\nTRUE,NA,NA,a\nTRUE,a,20,b\nTRUE,b,10,c\nTRUE,b,5,d\nFALSE,NA,NA,e\n";
    let expression = with_sheet(sheet, Missing::Error).unwrap();
    assert_eq!(points(&expression), [(0, 0.0), (0, 20.0), (0, 30.0), (2, 25.0), (1, 0.0)]);
    let fails =
        |from, to, parts| assert_fails(with_sheet(&sheet.replace(from, to), Missing::Error), parts);
    fails("TRUE,a,", "TRUE,c,", &["line 3", "own predecessors"]);
    fails("TRUE,a,", "TRUE,z,", &["line 3", "\"z\""]);
    fails(",10,", ",0,", &["line 4", "not positive"]);
}

#[test]
fn conditions_lineages_and_perturbations_are_written_and_read_back() {
    for sheet in [
        "id,condition,replicate,time\na,x,1,0\nb,x,1,1\nc,x,2,0\nd,y,1,0\ne,y,1,0\n",
        "id,knockout,overexpression\na,A;C,\nb,,B\nc,WT,\nd,C,D\ne,,\n",
        "id,pseudotime1,pseudotime2\na,0,0\nb,1,\nc,,1\nd,2,\ne,,3\n",
    ] {
        let (expression, mut text) = (with_sheet(sheet, Missing::Error).unwrap(), Vec::new());
        expression.write(&mut text).unwrap();
        assert_eq!(Expression::from_reader(&text[..]).unwrap(), expression);
    }
}

#[test]
fn a_long_table_has_each_value_once() {
    let text = "gene,sample,value\nA,a,1\nA,b,2\nA,c,3\nA,d,4\nB,a,1\n";
    assert_fails(Expression::from_reader(text.as_bytes()), &["\"B\"", "3 such"]);
    assert_fails(Expression::from_reader(text.replace('B', "A").as_bytes()), &["line 2", "line 6"]);
}

#[test]
fn a_sheet_is_matched_by_name() {
    let sheet = "file,id,series,time,batch,covariate:age,knockout\n\
                 5.fq,e,y,7,2,50,\n4.fq,d,y,0,1,40,WT\n0.fq,unused,z,0,1,0,\n\
                 1.fq,a,x,0,1,10,A;B\n2.fq,b,x,5,3,20,B\n3.fq,c,x,9,2,30,absent\n";
    let expression = with_sheet(sheet, Missing::Error).unwrap();
    assert_eq!(points(&expression), [(0, 0.0), (0, 5.0), (0, 9.0), (1, 0.0), (1, 7.0)]);
    let covariates: Vec<_> =
        expression.covariates().iter().map(|c| (&*c.name, &*c.values)).collect();
    let expected: [(_, &[f64]); 3] = [
        ("batch=2", &[0.0, 0.0, 1.0, 0.0, 1.0]),
        ("batch=3", &[0.0, 1.0, 0.0, 0.0, 0.0]),
        ("age", &[10.0, 20.0, 30.0, 40.0, 50.0]),
    ];
    assert_eq!(covariates, expected);
    let knockouts: Vec<_> = expression.knockouts().iter().map(|k| (k.gene, k.sample)).collect();
    assert_eq!(knockouts, [(0, 0), (1, 0), (1, 1)]);

    let fails =
        |from, to, parts| assert_fails(with_sheet(&sheet.replace(from, to), Missing::Error), parts);
    fails(",e,", ",f,", &["sheet.csv", "lacks 1 of the samples: e"]);
    fails("unused", "a", &["\"a\"", "line 4", "line 5"]);
    fails(",50,", ",NA,", &["sheet.csv: line 2", "age\""]);
    fails(",50,", ",fifty,", &["line 2", "\"fifty\""]);
    let other_case = "sample,time\nA,0\nB,1\nC,2\nD,3\nE,4\n";
    assert_eq!(points(&with_sheet(other_case, Missing::Error).unwrap())[4], (0, 4.0));
}

#[test]
fn guides_and_controls_are_told_from_genes() {
    let sheet = "id,knockdown\na,A_g1\nb,non-targeting_12\nc,b-2|C_sg3\nd,lin-4\ne,NTC\n";
    let expression = with_sheet(sheet, Missing::Error).unwrap();
    let found = Vec::from_iter(expression.perturbations().iter().map(|it| (&*it.gene, it.sample)));
    assert_eq!(found, [("A", 0), ("B", 2), ("C", 2), ("lin-4", 3)]);
    let sheet = "id,knockdown\na,A_KO\nb,siB\nc,A_B\nd,siControl\ne,Mock\n";
    let found = with_sheet(sheet, Missing::Error).unwrap();
    let found = Vec::from_iter(found.knockouts().iter().map(|it| (it.gene, it.sample)));
    assert_eq!(found, [(0, 0), (0, 2), (1, 1), (1, 2)]);
}

#[test]
fn each_pseudotime_is_a_lineage() {
    let sheet = ",PseudoTime1,PseudoTime2\na,0.9,NA\nb,NA,0.5\nc,0.1,NA\nd,NA,0.5\ne,NA,NA\n";
    assert_fails(with_sheet(sheet, Missing::Error), &["line 6", "drop such"]);
    let expression = with_sheet(sheet, Missing::DropSamples).unwrap();
    assert_eq!(points(&expression), [(0, 0.9), (1, 0.5), (0, 0.1), (1, 0.5)]);
}
