//! 10x folders, h5ad files and workbooks, which all hold the same counts.

use std::fs;

use bma::Expression;
use bma::io::{ExpressionReader, ReadError, ReadReport};

use crate::{assert_fails, columns, gzip};

const COUNTS: [[f64; 4]; 3] = [[1.0, 0.0, 2.0, 0.0], [0.0, 5.0, 0.0, 1.0], [3.0, 0.0, 0.0, 7.0]];
const MATRIX: &str = "%%MatrixMarket matrix coordinate integer general\n%\n4 4 7\n\
                      3 4 7\n1 1 1\n3 1 3\n2 2 5\n1 3 2\n2 4 1\n4 1 9\n";

fn read_10x(
    matrix: &str,
    reader: &ExpressionReader,
) -> Result<(Expression, ReadReport), ReadError> {
    let folder = tempfile::tempdir().unwrap();
    let genes =
        ["e1\tA", "e2\tB", "e3\tA"].map(|gene| format!("{gene}\tGene Expression\n")).concat();
    let features = genes + "cd3\tCD3\tAntibody Capture\n";
    fs::write(folder.path().join("GSM1_matrix.mtx.gz"), gzip(matrix.as_bytes())).unwrap();
    fs::write(folder.path().join("GSM1_features.tsv.gz"), gzip(features.as_bytes())).unwrap();
    fs::write(folder.path().join("GSM1_barcodes.tsv"), "s1\ns2\ns3\ns4\n").unwrap();
    reader.read(folder.path())
}

#[test]
fn a_10x_folder_gives_its_genes() {
    let (expression, report) = read_10x(MATRIX, &ExpressionReader::new()).unwrap();
    assert_eq!(expression.genes(), ["A", "B", "A_e3"]);
    assert_eq!(columns(&expression), COUNTS);
    assert!(report.to_string().contains("left out 1 feature"));
    let by_id = ExpressionReader::new().expect_genes("regulators", ["e2"]);
    assert_eq!(read_10x(MATRIX, &by_id).unwrap().0.genes(), ["e1", "e2", "e3"]);
    // Merged, the totals are 4, 5, 2 and 8, and their median is 4.5.
    let merging = ExpressionReader::new().merge_duplicates(true).normalize(true);
    let (merged, _) = read_10x(MATRIX, &merging).unwrap();
    approx::assert_relative_eq!(merged.values(0)[3], (7.0_f64 / 8.0 * 4.5).ln_1p());
}

#[test]
fn a_damaged_matrix_is_refused() {
    for (from, to, part) in [
        ("4 4 7", "4000000000000 4000000000000 7", "there are 4 features"),
        ("4 4 7", "4 4 900000000000000", "cannot hold"),
        ("4 1 9\n", "", "expected 7 entries, found 6"),
        ("2 2 5", "2 5 5", "line 7"),
        ("2 2 5", "0 2 5", "outside"),
        ("2 2 5", "2 2", "3 numbers"),
        ("2 2 5", "2 2 nan", "\"B\" is \"NaN\""),
        ("integer", "complex", "line 1"),
    ] {
        assert_fails(read_10x(&MATRIX.replace(from, to), &ExpressionReader::new()), &[part]);
    }
}

#[cfg(feature = "h5ad")]
#[test]
fn h5ad_layers_are_dense_csr_or_csc() {
    let layer = |name| ExpressionReader::new().layer(name).read("tests/io/fixtures/counts.h5ad");
    for name in ["X", "csr", "csc"] {
        let (expression, _) = layer(name).unwrap();
        assert_eq!(expression.genes(), ["A", "B", "C"]);
        assert_eq!(expression.sample_names().unwrap(), ["s1", "s2", "s3", "s4"]);
        assert_eq!(columns(&expression), COUNTS);
    }
    assert_eq!(columns(&layer("raw").unwrap().0), COUNTS[..2]);
    assert_fails(layer("gaps"), &["\"B\"", "missing values"]);
    assert_fails(layer("counts"), &["X, csc, csr, gaps, raw"]);
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_reads_as_a_table() {
    let path = "tests/io/fixtures/counts.xlsx";
    assert_eq!(columns(&Expression::read(path).unwrap()), COUNTS);
    let sheet = |name| ExpressionReader::new().sheet(name).read(path);
    assert_fails(sheet("dated"), &["line 4, column 2", "2020-03-01"]);
    assert_fails(sheet("other"), &["counts, dated"]);
}

#[test]
fn matrix_market_in_every_form() {
    let read = |form: &str, rest: &str| {
        let matrix = format!("%%MatrixMarket matrix {form}\n{rest}");
        columns(&read_10x(&matrix, &ExpressionReader::new()).unwrap().0)
    };
    assert_eq!(
        read(
            "array real general",
            &"4_4 1 0 3 9 0 5 0 0 2 0 0 0 0 1 7 0".replace(' ', "\n").replace('_', " ")
        ),
        COUNTS
    );
    assert_eq!(
        read("coordinate unsigned-integer general", MATRIX.split_once('\n').unwrap().1),
        COUNTS
    );
    let mirrored = [[0.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0]];
    assert_eq!(read("coordinate pattern symmetric", "4 4 3\n2 1\n4 2\n3 3\n"), mirrored);
    assert_eq!(read("array integer symmetric", "4 4\n0\n1\n0\n0\n0\n0\n1\n1\n0\n0\n"), mirrored);
    assert_eq!(read("coordinate real skew-symmetric", "4 4 1\n2 1 3\n")[0], [0.0, -3.0, 0.0, 0.0]);
}

#[cfg(feature = "h5ad")]
#[test]
fn annotations_of_cells_and_genes_are_read() {
    use bma::io::Role;
    for name in ["annotated.h5ad", "annotated.loom", "annotated.h5"] {
        let path = format!("tests/io/fixtures/{name}");
        let reader = ExpressionReader::new().expect_genes("regulators", ["B"]);
        let (expression, _) = reader.read(&path).unwrap();
        assert_eq!(
            (expression.genes(), columns(&expression)),
            (&["A", "B", "C"].map(String::from)[..], COUNTS.map(Vec::from).into()),
            "{name}"
        );
        assert_eq!(expression.sample_names().unwrap(), ["s1", "s2", "s3", "s4"]);
        if !name.ends_with("h5") {
            assert_eq!(
                Vec::from_iter(expression.covariates().iter().map(|it| &it.name)),
                ["batch=y"]
            );
            assert!(expression.time_points().is_none());
            let ordered = reader.role("dpt_pseudotime", Role::Pseudotime).read(&path).unwrap();
            assert_eq!(ordered.1.series, Some(1));
        }
    }
}

#[cfg(feature = "h5ad")]
#[test]
fn what_hdf5_cannot_give_is_named() {
    let half = ExpressionReader::new().layer("half").read("tests/io/fixtures/annotated.h5ad");
    assert_fails(half, &["16-bit", "float32"]);
}
