//! One pass over the values, which keeps them sparse.

use bma_core::Control;
use faer::Mat;
use rayon::prelude::*;

use crate::design::algebra::par_columns;
use crate::expression::{Column, DataError, ExpressionView, Values};

pub(super) fn check_cancelled(control: Control<'_>) -> Result<(), DataError> {
    if control.is_cancelled() { Err(DataError::Cancelled) } else { Ok(()) }
}

/// Sums over genes of the values on a log scale.
pub(super) struct Sums {
    /// Per sample and regulator, the weighted sum of the targets' values.
    pub(super) weighted: Mat<f64>,
    /// Per sample, the sums of the values, of their squares and of their products with the genes'
    /// means.
    pub(super) plain: Vec<[f64; 3]>,
    /// Per gene, in the order given.
    pub(super) means: Vec<f64>,
    pub(super) variances: Vec<f64>,
}

impl Sums {
    /// Each regulator's targets are places in `genes`, ascending, with their weights.
    pub(super) fn new(
        expression: &ExpressionView<'_>,
        values: Values,
        genes: &[usize],
        regulons: &[Vec<(usize, f64)>],
        control: Control<'_>,
    ) -> Result<Self, DataError> {
        let samples = expression.sample_count();
        let sizes = (values == Values::Counts).then(|| expression.library_sizes()).transpose()?;
        let logged = |(), column: &Column| {
            let mut column = column.clone();
            match (&sizes, values) {
                (Some(sizes), _) => {
                    column.change(|sample, count| sizes.scaled(sample, count).ln_1p())
                }
                (None, Values::Log) => {}
                (None, _) => column.change(|_, value| value.max(0.0).ln_1p()),
            }
            column
        };
        let weighted = Mat::zeros(samples, regulons.len());
        let mut sums = Self {
            weighted,
            plain: vec![[0.0; 3]; samples],
            means: Vec::new(),
            variances: Vec::new(),
        };
        for band in expression.bands(genes) {
            check_cancelled(control)?;
            control.report(sums.means.len() as u64, genes.len() as u64);
            let columns = expression.map_columns(band.iter().map(|&gene| (gene, ())), logged);
            let first = sums.means.len();
            for column in &columns {
                let mean = column.stored().iter().sum::<f64>() / samples as f64;
                for (sample, value) in column.entries() {
                    let [sum, squares, along] = &mut sums.plain[sample];
                    (*sum, *squares, *along) =
                        (*sum + value, *squares + value * value, *along + value * mean);
                }
                let zeros = (samples - column.stored().len()) as f64;
                let squares: f64 = column.stored().iter().map(|value| (value - mean).powi(2)).sum();
                sums.variances.push((squares + zeros * mean * mean) / samples as f64);
                sums.means.push(mean);
            }
            par_columns(&mut sums.weighted).zip(regulons).for_each(|(sums, targets)| {
                let later = &targets[targets.partition_point(|target| target.0 < first)..];
                for (column, weight) in
                    later.iter().map_while(|it| Some((columns.get(it.0 - first)?, it.1)))
                {
                    column.entries().for_each(|(sample, value)| sums[sample] += weight * value);
                }
            });
        }
        Ok(sums)
    }
}
