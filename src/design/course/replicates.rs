//! Whether replicates are individuals that were followed over time.

use faer::Mat;
use rustc_hash::FxHashMap;

use super::panel::{Panel, centre, mean_and_variance};
use crate::expression::Group;

/// The most replicates that stand in for a shuffled label.
const STAND_INS: usize = 16;

impl Panel {
    /// Whether the series are individuals: their deviations from each time's mean in their condition
    /// carry over to the next time, by three standard deviations more than under shuffled labels.
    /// Series that mostly have no replicate to be confused with are taken at their word.
    pub(super) fn persists(&self, groups: &[Group], conditions: &[usize]) -> bool {
        let series = groups.chunk_by(|a, b| a.0.series == b.0.series).filter(|it| it.len() > 1);
        let groups = Vec::from_iter(series.flatten());
        let mut replicates = Vec::<Vec<usize>>::new();
        let (mut known, mut labels) = (FxHashMap::default(), Vec::new());
        for (at, (point, _)) in groups.iter().enumerate() {
            let key = (conditions[point.series], point.time.to_bits());
            let label = *known.entry(key).or_insert(replicates.len());
            replicates.resize(replicates.len().max(label + 1), Vec::new());
            replicates[label].push(at);
            labels.push(label);
        }
        let mean = |group: usize, gene| {
            let samples = &groups[group].1;
            samples.iter().map(|&at| self.values[(at, gene)]).sum::<f64>() / samples.len() as f64
        };
        let mut deviations = Mat::from_fn(groups.len(), self.values.ncols(), mean);
        centre(&mut deviations, &labels);
        let mut deviations = deviations.transpose().to_owned();
        for mut deviation in deviations.col_iter_mut() {
            deviation /= deviation.norm_l2().max(1e-9);
        }
        let (mut excess, mut variance, mut intervals, mut tested) = (0.0, 0.0, 0, 0);
        for to in (1..groups.len()).filter(|&to| groups[to].0.series == groups[to - 1].0.series) {
            let (before, others) = (&replicates[labels[to - 1]], &replicates[labels[to]]);
            intervals += 1;
            if before.len() > 1 && others.len() > 1 {
                let alike = |&to_or_other: &usize| {
                    deviations.col(to - 1).transpose() * deviations.col(to_or_other)
                };
                let from_own = others.iter().cycle().skip(others.partition_point(|&it| it < to));
                let all = Vec::from_iter(from_own.take(others.len().min(STAND_INS)).map(alike));
                let (mean, spread) = mean_and_variance(&all);
                excess += all[0] - mean;
                variance += spread * all.len() as f64 / (all.len() - 1) as f64;
                tested += 1;
            }
        }
        2 * tested < intervals || excess > 3.0 * f64::sqrt(variance) + 1e-9
    }
}
