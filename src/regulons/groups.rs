//! Comparing activities between groups of samples.

use bma_core::internal::student_t_cdf;
use faer::Mat;

use super::Activities;
use crate::expression::DataError;
use crate::names::Numbering;

/// Each group's activities against those of all other samples.
///
/// The tests take the samples to be independent. The cells of one donor are not, so between conditions
/// compare donors' means.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    /// The mean scores, a row per group.
    means: Activities,
    sizes: Vec<usize>,
    /// The sums of squares about those means.
    squares: Mat<f64>,
}

/// One regulator in one group of a [`Comparison`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contrast<'a> {
    /// The group.
    pub group: &'a str,
    /// The regulator.
    pub regulator: &'a str,
    /// Its mean score in the group.
    pub activity: f64,
    /// Its mean score in the other samples.
    pub others: f64,
    /// Welch's t for the difference. A single sample takes the variance of the other side.
    pub t: f64,
    /// The two-sided p-value of `t`.
    pub p_value: f64,
    /// The p-value, adjusted over the group's regulators by the Benjamini-Hochberg method.
    pub q_value: f64,
}

impl Activities {
    /// Compares two or more groups, given each sample's. They keep the order in which they first appear.
    pub fn compare(
        &self,
        groups: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Comparison, DataError> {
        let mut numbers = Numbering::default();
        let codes =
            Vec::from_iter(groups.into_iter().map(|it| numbers.get_or_add(it.as_ref()) as usize));
        DataError::check_length("groups, one per sample", self.samples.len(), codes.len())?;
        if numbers.len() < 2 {
            return Err(DataError::Empty { what: "two groups to compare: all samples are in one" });
        }
        let mut sizes = vec![0; numbers.len()];
        codes.iter().for_each(|&group| sizes[group] += 1);
        let [mut means, mut squares] =
            [(); 2].map(|()| Mat::<f64>::zeros(sizes.len(), self.regulators.len()));
        for at in 0..self.regulators.len() {
            let scores = || codes.iter().copied().zip(self.scores.col_as_slice(at));
            scores().for_each(|(group, score)| means[(group, at)] += score / sizes[group] as f64);
            scores().for_each(|(group, score)| {
                squares[(group, at)] += (score - means[(group, at)]).powi(2)
            });
        }
        let means = Self {
            regulators: self.regulators.clone(),
            samples: numbers.into_names(),
            scores: means,
        };
        Ok(Comparison { means, sizes, squares })
    }
}

/// Welch's t and its p-value, from each side's size and sum of squares.
fn welch(difference: f64, sides: [(f64, f64); 2]) -> (f64, f64) {
    let error_of = |side: usize| {
        let (size, squares) = if sides[side].0 > 1.0 { sides[side] } else { sides[1 - side] };
        (squares / (size - 1.0) / sides[side].0, size - 1.0)
    };
    let [(a, first), (b, second)] = [0, 1].map(error_of);
    let t = difference / (a + b).sqrt();
    let freedom =
        ((a + b).powi(2) / (a * a / first + b * b / second)).min(sides[0].0 + sides[1].0 - 2.0);
    if t.is_finite() { (t, 2.0 * student_t_cdf(-t.abs(), freedom)) } else { (0.0, 1.0) }
}

impl Comparison {
    /// The groups' names.
    pub fn groups(&self) -> &[String] {
        &self.means.samples
    }

    /// The mean scores, with the groups in place of the samples.
    pub fn means(&self) -> &Activities {
        &self.means
    }

    /// A group's regulators, from the most active in it, by t, to the least. None if there is no such group.
    pub fn contrasts(&self, group: &str) -> Vec<Contrast<'_>> {
        let Some(own) = self.groups().iter().position(|name| name == group) else {
            return Vec::new();
        };
        let rest =
            || (0..self.sizes.len()).filter(|&it| it != own).map(|it| (it, self.sizes[it] as f64));
        let size: f64 = rest().map(|it| it.1).sum();
        let contrast = |at: usize| {
            let (means, squares) = (self.means.scores.col(at), self.squares.col(at));
            let others = rest().map(|(group, count)| count * means[group]).sum::<f64>() / size;
            let spread = rest()
                .map(|(group, count)| squares[group] + count * (means[group] - others).powi(2));
            let sides = [(self.sizes[own] as f64, squares[own]), (size, spread.sum())];
            let (t, p_value) = welch(means[own] - others, sides);
            let (group, regulator) = (&*self.groups()[own], &*self.means.regulators[at]);
            Contrast { group, regulator, activity: means[own], others, t, p_value, q_value: 1.0 }
        };
        let mut all = Vec::from_iter((0..self.means.regulators.len()).map(contrast));
        all.sort_by(|a, b| a.p_value.total_cmp(&b.p_value));
        let (count, mut least) = (all.len() as f64, 1f64);
        for (rank, contrast) in all.iter_mut().enumerate().rev() {
            least = least.min(contrast.p_value * count / (rank + 1) as f64);
            contrast.q_value = least;
        }
        all.sort_by(|a, b| b.t.total_cmp(&a.t).then(a.regulator.cmp(b.regulator)));
        all
    }
}

#[cfg(test)]
mod tests {
    /// scipy's `ttest_ind([1, 2, 4], [0, 1, 0.5, -1, 3], equal_var=False)`.
    #[test]
    fn welch_matches_scipy() {
        let (t, p) = super::welch(7.0 / 3.0 - 0.7, [(3.0, 14.0 / 3.0), (5.0, 8.8)]);
        approx::assert_relative_eq!(
            [t, p][..],
            [1.480_099_128_658_934, 0.209_229_521_141_192][..],
            epsilon = 1e-10
        );
    }
}
