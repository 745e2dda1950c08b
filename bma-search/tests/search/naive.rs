//! Model averaging from the textbook formulas, each model fitted afresh in the data's units.

use std::collections::BTreeMap;

use bma_search::faer::Mat;
use bma_search::faer::linalg::solvers::DenseSolveCore;

pub(crate) struct Naive<'a> {
    pub(crate) x: &'a Mat<f64>,
    pub(crate) y: &'a [f64],
    pub(crate) g: f64,
    pub(crate) priors: Vec<f64>,
    pub(crate) max_size: usize,
}

/// A model's score, and the mean and variance of each of its coefficients.
pub(crate) type Fitted = (f64, Vec<(usize, f64, f64)>);

impl Naive<'_> {
    /// `None` for a model that the prior forbids. Bit j of `model` is variable j.
    pub(crate) fn fit(&self, model: u128) -> Option<Fitted> {
        let members: Vec<usize> = (0..self.x.ncols()).filter(|j| model >> j & 1 == 1).collect();
        let prior = self
            .priors
            .iter()
            .enumerate()
            .map(|(j, p)| if model >> j & 1 == 1 { *p } else { 1.0 - p });
        let prior: f64 = prior.map(f64::ln).sum();
        if members.len() > self.max_size || prior.is_infinite() {
            return None;
        }
        let (rows, n, g) = (self.y.len(), self.y.len() as f64, self.g);
        let means: Vec<f64> = members.iter().map(|&j| self.x.col(j).sum() / n).collect();
        let x = Mat::from_fn(rows, members.len(), |i, j| self.x[(i, members[j])] - means[j]);
        let y = Mat::from_fn(rows, 1, |i, _| self.y[i] - self.y.iter().sum::<f64>() / n);
        let inverse = (x.transpose() * &x).partial_piv_lu().inverse();
        let beta = &inverse * (x.transpose() * &y);
        let (total, s) = (y.squared_norm_l2(), g / (1.0 + g));
        let r2 = 1.0 - (&y - &x * &beta).squared_norm_l2() / total;
        let score = (n - 1.0 - members.len() as f64) / 2.0 * g.ln_1p()
            - (n - 1.0) / 2.0 * (g * (1.0 - r2)).ln_1p();
        let noise = s * total * (1.0 - s * r2) / (n - 3.0);
        let moments = members
            .iter()
            .enumerate()
            .map(|(at, &j)| (j, s * beta[(at, 0)], noise * inverse[(at, at)]));
        Some((score + prior, moments.collect()))
    }

    pub(crate) fn all(&self) -> Vec<Fitted> {
        (0..1 << self.x.ncols()).filter_map(|model| self.fit(model)).collect()
    }

    /// Occam's window, scoring every neighbour and weeding only between rounds.
    pub(crate) fn window(&self, odds_ratio: f64, cap: usize) -> Vec<Fitted> {
        let start = (0..self.x.ncols()).filter(|&j| self.priors[j] == 1.0).map(|j| 1 << j).sum();
        let mut kept = BTreeMap::from([(start, self.fit(start).unwrap())]);
        let (mut seen, mut active) = (std::collections::BTreeSet::from([start]), vec![start]);
        while !active.is_empty() {
            let neighbours =
                active.iter().flat_map(|model| (0..self.x.ncols()).map(move |j| model ^ 1 << j));
            active = neighbours.filter(|&model| seen.insert(model)).collect();
            kept.extend(active.iter().filter_map(|&model| Some((model, self.fit(model)?))));
            let mut scores: Vec<f64> = kept.values().map(|model| model.0).collect();
            scores.sort_by(|a, b| b.total_cmp(a));
            let floor = (scores[0] - odds_ratio.ln()).max(scores[cap.min(scores.len()) - 1]);
            kept.retain(|_, model| model.0 >= floor);
            active.retain(|model| kept.contains_key(model));
        }
        kept.into_values().collect()
    }

    /// Each variable's inclusion probability, mean and standard deviation.
    pub(crate) fn average(&self, models: &[Fitted]) -> Vec<[f64; 3]> {
        let total = bma_core::internal::log_sum_exp(
            &models.iter().map(|model| model.0).collect::<Vec<_>>(),
        );
        let mut sums = vec![[0.0; 3]; self.x.ncols()];
        for (score, moments) in models {
            for &(j, mean, variance) in moments {
                let terms = sums[j].iter_mut().zip([1.0, mean, variance + mean * mean]);
                terms.for_each(|(sum, term)| *sum += (score - total).exp() * term);
            }
        }
        sums.into_iter().map(|[p, mean, square]| [p, mean, (square - mean * mean).sqrt()]).collect()
    }
}
