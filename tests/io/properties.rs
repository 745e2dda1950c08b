//! What is written reads back, sparse equals dense, and no bytes make a reader panic.

use bma::io::{
    EdgeList, ExpressionReader, Format, GeneList, Missing, Orientation, RegressionTable,
};
use bma::{Expression, Network, Priors, Reference, SparseParts, TimePoint};
use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;

use crate::{columns, written};

/// Names with separators, quotes and comment marks; the only rule is no space at either end.
fn names(count: usize) -> impl Strategy<Value = Vec<String>> {
    let name = prop_oneof![
        "[A-C#!,;\"<&é7]([A-C ,;\t\n\"'.]{0,4}[A-C\",7])?",
        select(&["NA", "1-Mar", "7157", "0.5", "TF", "inf"][..]).prop_map(String::from),
    ];
    btree_set(name, count).prop_map(Vec::from_iter).prop_shuffle()
}

fn finite() -> impl Strategy<Value = f64> {
    prop_oneof![proptest::num::f64::NORMAL, -5.0..5.0, Just(0.0), Just(1.0)]
}

fn probability() -> impl Strategy<Value = f64> {
    prop_oneof![0.0..1.0, Just(1.0), Just(1e-300)]
}

/// Bytes that are near enough to tables to get past the first checks.
fn table_like() -> impl Strategy<Value = Vec<u8>> {
    let cells = "1|2|3|0|0.5|1,5|-1|1e308|NA||A|B|é|\"|#| |gene|time|series|pseudotime|value|sample|\
                 knockout|batch|target|tf|x|log_odds|effect|y|w|```|\u{feff}|\r|{\"";
    let cell = prop_oneof![
        select(cells.split('|').collect::<Vec<_>>()),
        select(&["1", "2", "3", "0.5"][..])
    ];
    let table =
        (1..6_usize).prop_flat_map(move |width| vec(vec(cell.clone(), width..width + 2), 0..8));
    let text = (table, select(&["\t", ",", ";", " "][..]), any::<bool>()).prop_map(
        |(mut rows, gap, even)| {
            let width = rows.iter().map(Vec::len).min().filter(|_| even).unwrap_or(usize::MAX);
            rows.iter_mut().for_each(|row| row.truncate(width));
            rows.iter().flat_map(|row| (row.join(gap) + "\n").into_bytes()).collect()
        },
    );
    prop_oneof![9 => text, 1 => vec(any::<u8>(), 0..40)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn expression_reads_back(genes in names(3), values in vec(finite(), 15), is_series: bool, is_rich: bool) {
        let mut expression = Expression::from_row_major(&genes, &values)?.with_sample_names(["a", "b", "c", "7", "#"])?;
        if is_series {
            let points = [(0, 0.5), (1, 0.0), (0, -1.0), (1, 9.0), (2, 0.0)];
            expression = expression.with_time_points(points.map(|(series, time)| TimePoint { series, time }).into())?;
        }
        if is_rich {
            expression = expression.with_categorical_covariate("batch", ["x", "y", "x", "z", "z"])?;
            expression = expression.with_knockouts([(&genes[1], 2)])?;
        }
        let text = written(|out| expression.write(out));
        prop_assert_eq!(Expression::from_reader(text.as_bytes())?, expression, "{}", text);
    }

    #[test]
    fn networks_priors_and_references_read_back(
        genes in names(4),
        edges in btree_map((0..4_usize, 0..4_usize), (probability(), finite(), finite()), 1..8),
    ) {
        let triples = || edges.iter().map(|(&(from, to), numbers)| (&genes[from], &genes[to], numbers.0));
        let records = triples().zip(edges.values()).map(|((from, to, p), (_, log_odds, effect))| {
            serde_json::json!({"regulator": from, "target": to, "probability": p, "log_odds": log_odds, "effect": effect})
        });
        let stored = serde_json::json!({"version": 1, "genes": genes, "edges": records.collect::<Vec<_>>()});
        let network: Network = serde_json::from_value(stored)?;
        for format in [Format::Tsv, Format::Csv, Format::Json] {
            let text = written(|out| network.write(out, format));
            prop_assert!(Network::from_reader(text.as_bytes())?.edges().eq(network.edges()), "{}", text);
        }
        for format in [Format::Dream, Format::Beeline, Format::Pyscenic] {
            let text = written(|out| network.write(out, format));
            let list = EdgeList::from_reader(text.as_bytes())?;
            let expected = network.edges().map(|edge| (edge.regulator, edge.target));
            prop_assert!(list.scores().edges().map(|edge| (edge.0, edge.1)).eq(expected), "{}", text);
            let scores = Vec::from_iter(list.scores().edges().map(|edge| edge.2));
            prop_assert!(scores.is_sorted_by(|a, b| a >= b), "{}", text);
            prop_assert!(format != Format::Dream || network.edges().map(|edge| edge.probability).eq(scores));
        }
        let priors = Priors::from_edges(triples())?;
        prop_assert_eq!(Priors::from_reader(written(|out| priors.write(out)).as_bytes())?, priors);
        let reference = Reference::from_pairs(triples().map(|(from, to, p)| (from, to, p > 0.5)));
        prop_assert_eq!(Reference::from_reader(written(|out| reference.write(out)).as_bytes())?, reference);
    }

    #[test]
    fn sparse_equals_dense(entries in vec((0..30_usize, 0..3_usize, 0..4_u8), 1..200)) {
        let genes = ["A", "B", "C"];
        let mut values = vec![vec![0.0; 30]; 3];
        entries.iter().for_each(|&(sample, gene, value)| values[gene][sample] += f64::from(value));
        let dense = Expression::from_column_major(genes, &values.concat())?;
        for by_sample in [true, false] {
            let mut sorted: Vec<_> = entries.iter().map(|&(s, g, x)| if by_sample { (s, g, x) } else { (g, s, x) }).collect();
            sorted.sort_by_key(|entry| entry.0);
            let offsets: Vec<_> = (0..=if by_sample { 30 } else { 3 }).map(|i| sorted.partition_point(|e| e.0 < i)).collect();
            let (indices, stored): (Vec<_>, Vec<_>) = sorted.iter().map(|e| (e.1, f64::from(e.2))).unzip();
            let parts = SparseParts { offsets: &offsets, indices: &indices, values: &stored };
            let sparse = if by_sample { Expression::from_csr(genes, parts) } else { Expression::from_csc(genes, 30, parts) }?;
            prop_assert_eq!(&columns(&sparse), &values);
            let prepared = |data: Expression| {
                data.normalize()?.keep_most_variable(2, &[]).map(|kept| written(|out| kept.write(out)))
            };
            prop_assert_eq!(prepared(sparse), prepared(dense.clone()));
        }
    }

    #[test]
    fn no_bytes_make_a_reader_panic(inputs in vec(table_like(), 2), no_header: bool, merge: bool) {
        for bytes in inputs.iter().map(Vec::as_slice) {
            for (missing, orientation) in [
                (Missing::Error, None),
                (Missing::Impute, Some(Orientation::GenesInRows)),
                (Missing::DropSamples, Some(Orientation::GenesInColumns)),
                (Missing::DropGenes, None),
            ] {
                let reader = ExpressionReader::new().missing(missing).orientation(orientation);
                if let Ok((data, _)) = reader.no_header(no_header).merge_duplicates(merge).read_from(bytes) {
                    prop_assert!(columns(&data).concat().iter().all(|value| value.is_finite()));
                }
            }
            if let Ok(list) = EdgeList::from_reader(bytes) {
                prop_assert!(list.scores().edges().all(|edge| edge.2.is_finite()));
                list.write_marked(std::io::sink(), ["mark"], |_| ["1"])?;
            }
            let _ = (GeneList::from_reader(bytes), Priors::from_reader(bytes), Network::from_reader(bytes));
            let _ = (Reference::from_reader(bytes), RegressionTable::from_reader(bytes, "1", None));
        }
    }
}
