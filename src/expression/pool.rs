//! New samples from old ones: means of groups, or the samples in another order.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::storage::Storage;
use super::time::{Group, Timing};
use super::{Column, Covariate, ExpressionView, Knockout};

/// The mean of the values of each group's samples.
pub(crate) fn means_of(groups: &[Group], values: &[f64]) -> Vec<f64> {
    let mean = |(_, all): &Group| all.iter().map(|&at| values[at]).sum::<f64>() / all.len() as f64;
    groups.iter().map(mean).collect()
}

impl ExpressionView<'_> {
    /// A sample per group: its mean, at its time point. A gene's mean leaves its knock-outs out, and
    /// it counts as knocked out where that would leave nothing.
    pub(crate) fn means(&self, groups: &[Group]) -> Self {
        let mut groups_of = vec![Vec::new(); self.sample_count];
        for (group, (_, samples)) in groups.iter().enumerate() {
            samples.iter().for_each(|&sample| groups_of[sample].push(group));
        }
        let mut lost = FxHashMap::<usize, FxHashMap<usize, usize>>::default();
        for &Knockout { gene, sample } in &self.knockouts {
            let of_gene = lost.entry(gene).or_default();
            groups_of[sample].iter().for_each(|&group| *of_gene.entry(group).or_default() += 1);
        }
        let knocked_out = self.knocked_out();
        let means = |gene: usize, column: &Column| {
            let mut sums = vec![0.0; groups.len()];
            let lost = |group| lost.get(&gene).and_then(|it| it.get(&group)).map_or(0, |it| *it);
            let left_out = |group: usize| lost(group) % groups[group].1.len();
            for (sample, value) in column.entries() {
                for &group in &groups_of[sample] {
                    if left_out(group) == 0 || !knocked_out.contains(&(gene, sample)) {
                        sums[group] += value;
                    }
                }
            }
            for (group, sum) in sums.iter_mut().enumerate() {
                *sum /= (groups[group].1.len() - left_out(group)) as f64;
            }
            Arc::new(Column::compact(&sums))
        };
        let columns = self.map_columns((0..self.genes.len()).map(|gene| (gene, gene)), means);
        let whole = lost.iter().flat_map(|(&gene, of_gene)| {
            let whole = of_gene.iter().filter(|&(&group, &count)| count == groups[group].1.len());
            whole.map(move |(&sample, _)| Knockout { gene, sample })
        });
        let mut knockouts = Vec::from_iter(whole);
        knockouts.sort_unstable();
        let covariate = |old: &Covariate| Covariate {
            name: old.name.clone(),
            values: means_of(groups, &old.values),
        };
        let mut covariates = Vec::from_iter(self.covariates.iter().map(covariate));
        covariates.retain(|it| !bma_core::Scale::of(&it.values).is_constant());
        let places = groups.iter().map(|group| group.0).enumerate().collect();
        Self {
            genes: self.genes.clone(),
            aliases: self.aliases.clone(),
            storage: Storage::Owned(columns),
            sample_count: groups.len(),
            sample_names: None,
            timing: Some(Timing::new(places, |_| 0, false)),
            covariates,
            perturbations: Vec::new(),
            knockouts,
        }
    }

    /// A time series with its samples, series and conditions in an order that only the times and the
    /// values decide.
    pub(crate) fn in_time_order(&self, timing: &Timing) -> Self {
        let (mut hashes, knocked_out) = (vec![0u64; self.sample_count], self.knocked_out());
        // A few genes tell samples apart, unless they are sparse.
        let mut budget = 64 * self.sample_count;
        for gene in self.genes_by_name() {
            let column = self.column(gene);
            let entries = column.entries().filter(|it| !knocked_out.contains(&(gene, it.0)));
            for (sample, value) in entries.filter(|it| it.1 != 0.0) {
                hashes[sample] = xxh3_64_with_seed(&value.to_le_bytes(), hashes[sample]);
                budget = budget.saturating_sub(1);
            }
            if budget == 0 {
                break;
            }
        }
        let mut order = Vec::from_iter(0..self.sample_count);
        let time = |sample: usize| timing.points[sample].time;
        order.sort_by(|&a, &b| time(a).total_cmp(&time(b)).then(hashes[a].cmp(&hashes[b])));
        let mut numbers = vec![0; order.len()];
        order.iter().enumerate().for_each(|(number, &sample)| numbers[sample] = number);

        // A series goes by its first sample, and a condition by its first series.
        let mut firsts = vec![(usize::MAX, 0); timing.conditions.len()];
        for (sample, point) in timing.places() {
            firsts[point.series] = firsts[point.series].min((numbers[sample], point.series));
        }
        firsts.sort_unstable();
        let (mut series, mut conditions) = (vec![0; firsts.len()], FxHashMap::default());
        for (new, &(_, old)) in firsts.iter().enumerate() {
            series[old] = new;
            conditions.entry(timing.conditions[old]).or_insert(new);
        }
        let places = timing.places().map(|(sample, mut point)| {
            point.series = series[point.series];
            (numbers[sample], point)
        });
        let condition_of = |new: usize| conditions[&timing.conditions[firsts[new].1]];
        let singles = Vec::from_iter(order.iter().map(|&at| (timing.points[at], vec![at])));
        let timing = Timing::new(places.collect(), condition_of, timing.is_pseudotime);
        let mut perturbations = self.perturbations.clone();
        perturbations.iter_mut().for_each(|it| it.sample = numbers[it.sample]);
        perturbations.sort_unstable();
        Self { timing: Some(timing), perturbations, ..self.means(&singles) }
    }
}
