//! Expression and priors built without a file.

use bma::{Expression, Priors, SparseParts, TimePoint};

use crate::{assert_fails, columns};

const GENES: [&str; 3] = ["A", "B", "C"];

fn counts() -> Expression {
    Expression::from_row_major(GENES, &[1.0, 0.0, 3.0, 0.0, 0.0, 0.0, 2.0, 0.0, 10.0]).unwrap()
}

#[test]
fn invalid_data_are_refused() {
    let build = |genes: &[&str], values: &[&[f64]]| {
        Expression::from_columns(genes.iter().copied(), values.iter().map(|v| v.to_vec()).collect())
    };
    assert_fails(build(&["A", "A"], &[&[1.0], &[2.0]]), &["\"A\"", "0 and 1"]);
    assert_fails(build(&["A", "B"], &[&[1.0], &[f64::NAN]]), &["\"B\" is NaN"]);
    assert_fails(build(&["A", "B"], &[&[1.0], &[]]), &["\"B\"", "found 0"]);
    assert_fails(build(&["A"], &[&[1.0], &[2.0]]), &["gene names"]);
    assert_fails(build(&[""], &[&[1.0]]), &["no name"]);
    assert_fails(build(&[], &[]), &["no genes"]);
    assert_fails(Expression::from_column_major(GENES, &[1.0; 4]), &["found 4"]);
    let times = |times: [f64; 3]| times.map(|time| TimePoint { series: 7, time }).to_vec();
    assert_fails(counts().with_pseudotime(&[[0.0, f64::NAN, 1.0]]), &["index 1"]);
    assert_fails(counts().with_predecessors(&[None, Some((2, 1.0)), Some((1, 1.0))]), &["index 1"]);
    assert_fails(counts().with_predecessors(&[None, Some((3, 1.0)), None]), &["index 3"]);
    assert_fails(counts().with_conditions(["a", "a", "b"]), &["no times"]);
    assert_fails(counts().with_time_points(times([0.0, 1.0, f64::NAN])), &["NaN"]);
    assert_fails(counts().with_covariate("dose", vec![1.0]), &["dose"]);
    assert_fails(counts().with_knockouts([("Z", 0)]), &["\"Z\""]);
    assert_fails(counts().with_knockouts([("A", 3)]), &["out of range"]);
    let sparse = |offsets, indices| SparseParts { offsets, indices, values: &[1.0] };
    assert_fails(Expression::from_csr(GENES, sparse(&[0, 2], &[0])), &["offsets"]);
    assert_fails(Expression::from_csr(GENES, sparse(&[0, 1], &[3])), &["out of range"]);
    assert_fails(Expression::from_csc(["A"], usize::MAX, sparse(&[0, 1], &[0])), &["limit"]);
    assert_fails(Priors::from_edges([("A", "B", f64::NAN)]), &["[0, 1]"]);
}

#[test]
fn counts_are_scaled_to_the_median_library() {
    // The totals are 4, 0 and 12.
    let normalized = columns(&counts().normalize().unwrap());
    approx::assert_relative_eq!(normalized[0][..], [3f64.ln(), 0.0, (7f64 / 3.0).ln()]);
    assert_fails(Expression::from_row_major(["A"], &[-1.0]).unwrap().normalize(), &["counts"]);
}

#[test]
fn choosing_genes_carries_the_knockouts_along() {
    let expression = counts().with_knockouts([("A", 0), ("C", 2)]).unwrap();
    let kept = expression.clone().keep_most_variable(1, &["B"]).unwrap();
    assert_eq!(kept.genes(), ["B", "C"]);
    assert_eq!(kept.knockouts(), [bma::Knockout { gene: 1, sample: 2 }]);
    assert_eq!(expression.clone().keep_detected(2).unwrap().genes(), ["A", "C"]);
    assert_eq!(expression.clone().keep_genes(&["C", "Z", "A"]).unwrap().genes(), ["A", "C"]);
    assert_fails(expression.keep_detected(3), &["no genes left"]);
}
