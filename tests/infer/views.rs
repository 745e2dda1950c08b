//! Data that stay in the caller's arrays, plans that outlive their inputs, and settings from serde.

use bma::infer::{Plan, Threads};
use bma::{Control, ExpressionView, Matrix, Merge, Priors};
use serde_json::json;

use super::*;

/// Offsets, indices in descending or ascending order, and values.
fn compressed(lines: &[Vec<f32>], is_sorted: bool) -> (Vec<i64>, Vec<i32>, Vec<f32>) {
    let mut parts = (vec![0], Vec::new(), Vec::new());
    for line in lines {
        let mut entries: Vec<_> = (0..).zip(line).filter(|entry| *entry.1 != 0.0).collect();
        entries.sort_by_key(|entry| if is_sorted { entry.0 } else { -entry.0 });
        parts.1.extend(entries.iter().map(|entry| entry.0));
        parts.2.extend(entries.iter().map(|entry| entry.1));
        parts.0.push(parts.1.len() as i64);
    }
    parts
}

#[test]
fn every_layout_gives_the_bytes_of_owned_data() {
    for base in [steady(20, 30), series(7)] {
        let shape = (base.sample_count(), base.genes().len());
        let value = |sample: usize, gene| {
            if usize::is_multiple_of(sample + gene, 3) {
                0.0
            } else {
                base.values(gene)[sample] as f32
            }
        };
        let by_gene: Vec<Vec<f32>> =
            (0..shape.1).map(|gene| (0..shape.0).map(|at| value(at, gene)).collect()).collect();
        let by_sample: Vec<Vec<f32>> =
            (0..shape.0).map(|at| (0..shape.1).map(|gene| value(at, gene)).collect()).collect();
        let (rows, doubles) =
            (by_sample.concat(), Vec::from_iter(by_gene.concat().into_iter().map(f64::from)));
        let [csr, csc, unsorted] = [(&by_sample, false), (&by_gene, true), (&by_gene, false)]
            .map(|(lines, is_sorted)| compressed(lines, is_sorted));
        fn described<'a>(base: &Expression, mut data: ExpressionView<'a>) -> ExpressionView<'a> {
            if let Some(points) = base.time_points() {
                data = data.with_time_points(points.to_vec()).unwrap();
            }
            data.with_knockouts([("G3", 4)]).unwrap().keep_genes(&base.genes()[1..]).unwrap()
        }
        let owned =
            described(&base, Expression::from_column_major(base.genes(), &doubles).unwrap());
        for matrix in [
            Matrix::row_major(shape, &rows),
            Matrix::column_major(shape, &doubles),
            Matrix::csr(shape, &csr.0, &csr.1, &csr.2),
            Matrix::csc(shape, &csc.0, &csc.1, &csc.2),
            Matrix::csc(shape, &unsorted.0, &unsorted.1, &unsorted.2),
        ] {
            let view = described(&base, Expression::view(base.genes(), matrix.unwrap()).unwrap());
            assert!(
                view == owned
                    && view.clone().normalize().unwrap() == owned.clone().normalize().unwrap()
            );
            for inference in methods().map(every_edge) {
                let [a, b] =
                    [&view, &owned].map(|data| inference.plan(data, Control::new()).unwrap());
                assert_eq!(a.fingerprint(), b.fingerprint());
                assert_eq!(
                    a.run(&mut Threads, Control::new()).unwrap(),
                    b.run(&mut Threads, Control::new()).unwrap()
                );
            }
        }
    }
}

#[test]
fn a_plan_shares_the_values_and_outlives_its_inputs() {
    let base = steady(6, 30);
    let values: std::sync::Arc<[f64]> = columns(&base).concat().into();
    let plan: Plan<'static> = {
        let matrix = Matrix::column_major((30, 6), values.clone()).unwrap();
        let expression: Expression = Expression::view(base.genes(), matrix).unwrap();
        Inference::new().plan(&expression, Control::new()).unwrap()
    };
    assert_eq!(std::sync::Arc::strong_count(&values), 2);
    let elsewhere = std::thread::spawn(move || plan.run(&mut Threads, Control::new()).unwrap().0);
    assert_eq!(elsewhere.join().unwrap(), Inference::new().run(&base).unwrap());
}

#[test]
fn bad_arrays_are_refused_and_gaps_must_be_cleaned() {
    let message = |matrix: Result<Matrix<'_>, _>| {
        matrix.and_then(|matrix| Expression::view(["A", "B"], matrix)).unwrap_err().to_string()
    };
    assert!(message(Matrix::csr((1, 2), [0, 1], [-1], [1.0])).contains("out of range"));
    assert!(message(Matrix::csc((1, 2), [0, 2, 1], [0], [1.0])).contains("offsets"));
    assert!(message(Matrix::row_major((2, 2), [1.0; 3])).contains("found 3"));
    assert!(message(Matrix::row_major((1, 2), [1.0, f32::NAN])).contains("\"B\" is NaN"));

    let matrix = Matrix::row_major((3, 3), [1.0, 2.0, 3.0, f64::NAN, 4.0, 5.0, 3.0, 6.0, 7.0]);
    let raw = Expression::view_with_gaps(["A", "B", "B"], matrix.unwrap()).unwrap();
    assert!(Inference::new().run(&raw).unwrap_err().to_string().contains("twice"));
    let raw = raw.merge_duplicates(Merge::Sum).with_knockouts([("B", 2)]).unwrap();
    assert!(Inference::new().run(&raw).unwrap_err().to_string().contains("NaN"));
    assert_eq!(columns(&raw.clone().impute().unwrap()), [[1.0, 2.0, 3.0], [5.0, 9.0, 13.0]]);
    assert_eq!(raw.clone().drop_incomplete_genes().unwrap().genes(), ["B"]);
    let complete = raw.drop_incomplete_samples().unwrap();
    assert_eq!(
        (columns(&complete), complete.knockouts()[0].sample),
        (vec![vec![1.0, 3.0], vec![5.0, 13.0]], 1)
    );
}

#[test]
fn settings_deserialise_through_their_checks() {
    let read = serde_json::from_value::<Inference>;
    let priors = Priors::from_edges([("A", "B", 0.5)]).unwrap();
    for method in methods() {
        let full =
            every_edge(method).regulators(["B", "A"]).priors(priors.clone()).checkpoint("saved");
        assert_eq!(read(serde_json::to_value(&full).unwrap()).unwrap(), full);
        assert_eq!(
            postcard::from_bytes::<Inference>(&postcard::to_allocvec(&full).unwrap()).unwrap(),
            full
        );
    }
    let partial = json!({"method": {"bmalr": {"max_fan_in": 3}}, "targets": ["B", "A", "B"]});
    assert_eq!(
        read(partial).unwrap(),
        Inference::new().method(Bmalr::new().max_fan_in(3)).targets(["A", "B"])
    );
    for (settings, named) in [
        (json!({"min_probability": 2}), "minimum probability"),
        (json!({"sed": 1}), "unknown field"),
        (json!({"method": {"auto": {"steps": 1}}}), "steps"),
        (json!({"method": {"fastbma": {"window": {"odds_ratio": 0.5}}}}), "odds ratio"),
        (json!({"method": {"bmalr": {"max_fan_in": 0}}}), "fan-in"),
        (json!({"priors": {"edges": [["A", "B", 1.5]]}}), "[0, 1]"),
    ] {
        assert!(read(settings).unwrap_err().to_string().contains(named), "{named}");
    }
}
