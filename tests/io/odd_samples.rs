//! Samples that are none stop the reader; unusual real ones do not.

use bma::io::{ExpressionReader, ReadError};
use rand::{RngExt, SeedableRng};

use crate::{assert_fails, table};

/// Counts of 200 genes in 20 samples, and one more made from a gene's number, level and count.
fn read(
    reader: ExpressionReader,
    last: impl Fn(usize, f64, f64) -> f64,
) -> Result<usize, ReadError> {
    let header = (0..20).fold("gene".to_owned(), |text, at| format!("{text},s{at}")) + ",extra";
    let text = table(&header, 200, |gene| {
        let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(gene as u64);
        let level = random.random_range(2.0..9.0_f64).exp();
        let mut count = || (level * random.random_range(0.6..1.5)).round();
        let row = (0..20).fold(format!("g{gene}"), |text, _| format!("{text},{}", count()));
        format!("{row},{}", last(gene, level, count()))
    });
    Ok(reader.read_from(text.as_bytes())?.1.samples)
}

fn scrambled(gene: usize) -> f64 {
    (gene * 7919 % 997) as f64
}

#[test]
fn what_is_no_sample_stops_the_reader() {
    let impostors: [fn(usize, f64, f64) -> f64; 4] = [
        |gene, _, _| 900.0 + 5.0 * scrambled(gene),
        |gene, _, _| scrambled(gene) / 1000.0,
        |gene, _, _| gene as f64 + 1.0,
        |gene, _, _| f64::from(gene % 30 == 0),
    ];
    for last in impostors {
        assert_fails(read(ExpressionReader::new(), last), &["sample \"extra\""]);
        assert_eq!(read(ExpressionReader::new().keep_samples(["extra"]), last).unwrap(), 21);
        assert_eq!(read(ExpressionReader::new().drop_samples(["extra"]), last).unwrap(), 20);
    }
}

#[test]
fn unusual_samples_are_read() {
    let real: [fn(usize, f64, f64) -> f64; 4] = [
        |_, _, count| 20.0 * count,
        |_, _, count| (count / 15.0).round(),
        |gene, _, count| [count * 30.0, (count / 30.0).round(), count, count, count][gene % 5],
        |gene, level, _| (level * (scrambled(gene) / 250.0 - 2.0).exp()).round(),
    ];
    for last in real {
        assert_eq!(read(ExpressionReader::new(), last).unwrap(), 21);
    }
}

#[test]
fn a_row_of_zeros_is_real_among_sparse_counts_and_fold_changes() {
    let sparse = |at: usize| (scrambled(at) / 400.0 - 1.0).max(0.0).ceil();
    let changes = |at: usize| scrambled(at) / 250.0 - 2.0;
    for value in [sparse, changes] {
        let row = |sample: usize| {
            let values =
                (0..40).map(|gene| if sample == 0 { 0.0 } else { value(sample * 40 + gene) });
            values.fold(format!("s{sample}"), |text, value| format!("{text},{value}"))
        };
        let header = (0..40).fold("sample".to_owned(), |text, at| format!("{text},g{at}"));
        let text = table(&header, 30, row);
        assert_eq!(ExpressionReader::new().read_from(text.as_bytes()).unwrap().1.samples, 30);
    }
}
