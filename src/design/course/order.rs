//! Whether the order of the time points means anything.

use bma_core::products;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::panel::{Panel, mean_and_variance};
use crate::design::algebra::{product, rows_of, standardized};
use crate::design::series::Series;

/// The order is tested on this many time points, in stretches of at most so many intervals.
const POINTS: usize = 512;
const STRETCH: usize = 64;
const SHUFFLES: usize = 2000;

impl Panel {
    /// How clearly the order within the series beats shuffled ones, from 0 to 1: successive points are
    /// more alike or, failing that, predict each other better.
    pub(super) fn order(&self, series: &Series) -> f64 {
        let (mut stretches, mut room) = (Vec::new(), POINTS);
        for span in series.spans.iter().filter(|span| !span.is_empty()) {
            for intervals in series.intervals[span.clone()].chunks(STRETCH) {
                if room > 0 {
                    let later = intervals.iter().map(|interval| interval.to);
                    stretches.push(Vec::from_iter([intervals[0].from].into_iter().chain(later)));
                    room = room.saturating_sub(intervals.len() + 1);
                }
            }
        }
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let smooth = self.smoothness(&stretches, &mut random);
        if smooth < 1.0 { smooth.max(self.prediction(stretches, &mut random)) } else { smooth }
    }

    /// How smooth the series are: 0 if 1% of shuffled orders give as short a path through the
    /// points, rising to 1 at 0.1%.
    fn smoothness(&self, stretches: &[Vec<usize>], random: &mut Xoshiro256PlusPlus) -> f64 {
        let mut gains = [0.0; SHUFFLES];
        for stretch in stretches {
            let points = rows_of(self.values.as_ref(), &stretch.iter().copied().collect());
            let alike = product(points.as_ref(), points.transpose());
            let step = |two: &[usize]| {
                alike[(two[0], two[0])] + alike[(two[1], two[1])] - 2.0 * alike[(two[0], two[1])]
            };
            let mut order = Vec::from_iter(0..stretch.len());
            let length: f64 = order.windows(2).map(step).sum();
            for gain in &mut gains {
                order.shuffle(random);
                *gain += order.windows(2).map(step).sum::<f64>() - length;
            }
        }
        let as_short = gains.iter().filter(|&&gain| gain < 1e-9).count();
        (0.01 * SHUFFLES as f64 / (as_short + 1) as f64).log10().clamp(0.0, 1.0)
    }

    /// How well earlier points predict later ones: 0 if the genes' best predictors are 4 standard
    /// deviations better than in shuffled orders, rising to 1 at 8. This serves genes with no
    /// autocorrelation, and series of two points.
    fn prediction(&self, mut stretches: Vec<Vec<usize>>, random: &mut Xoshiro256PlusPlus) -> f64 {
        let explained = |stretches: &[Vec<usize>]| {
            let [earlier, later] = [0, 1].map(|end| {
                let rows = stretches.iter().flat_map(|it| it.windows(2)).map(|two| two[end]);
                standardized(rows_of(self.values.as_ref(), &rows.collect()))
            });
            let all = products(earlier.as_ref(), later.as_ref());
            all.col_iter().map(|gene| gene.norm_max().powi(2)).sum::<f64>()
        };
        let as_given = explained(&stretches);
        let shuffled: [f64; 16] = std::array::from_fn(|_| {
            stretches.iter_mut().for_each(|stretch| stretch.shuffle(random));
            explained(&stretches)
        });
        let (mean, variance) = mean_and_variance(&shuffled);
        ((as_given - mean) / (4.0 * variance.sqrt() + 1e-9) - 1.0).clamp(0.0, 1.0)
    }
}
