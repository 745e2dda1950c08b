//! Regressing each gene on the regulators' activities.
//!
//! An activity is the first principal component of a regulator's known targets and its own gene. The
//! genes are dealt to folds, and each is regressed on activities that were made without its fold.

use bma_core::{Control, CrossProducts, log_odds, products};
use faer::{Col, Mat};
use rayon::prelude::*;

use super::lists::{Listed, Lists};
use super::profiles::Profiles;
use crate::design::algebra::{columns_of, par_columns};
use crate::design::{InferError, check_cancelled};
use crate::priors::Sign;

pub(super) const FOLDS: usize = 8;
/// More targets than this say no more about an activity.
pub(super) const MOST_MEMBERS: usize = 1000;

/// What one activity says about one gene.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Following {
    /// The log of the Bayes factor, beside the other activities.
    pub(super) gain: f32,
    /// The correlation, positive if the gene moves as most known targets do.
    pub(super) correlation: f32,
}

#[derive(Debug)]
pub(super) struct Activities {
    /// Per gene, for each regulator. It is empty for a gene that is not measured.
    pub(super) of_genes: Vec<Vec<Following>>,
    /// Per regulator and fold, the sign with which most targets respond, if signed edges show it.
    pub(super) majorities: Vec<[Sign; FOLDS]>,
}

/// One regulator's activity in each fold, as weights on its members.
struct Component {
    members: Vec<Listed>,
    loadings: [Col<f64>; FOLDS],
}

/// The members' weights in the first principal component, given their cross-products `gram` and
/// their `scales`. The weights are mostly positive, and make an activity of length 1.
fn leading(gram: &Mat<f64>, scales: &Col<f64>) -> Col<f64> {
    let scaled = |vector: &Col<f64>| Col::from_fn(scales.nrows(), |at| scales[at] * vector[at]);
    let times_gram = |vector: &Col<f64>| products(gram.as_ref(), vector.as_mat()).col(0).to_owned();
    let column = |at: usize| scaled(&gram.col(at).to_owned());
    let reach = |at: usize| (scales[at] * column(at).norm_l2(), at);
    let start = (0..gram.ncols()).map(reach).max_by(|a, b| a.0.total_cmp(&b.0));
    let Some((1e-9.., start)) = start else { return Col::zeros(scales.nrows()) };
    let mut vector = column(start);
    for _ in 0..25 {
        vector = scaled(&times_gram(&scaled(&vector)));
        vector /= vector.norm_l2();
    }
    let loadings = scaled(&vector);
    let square: f64 = times_gram(&loadings).iter().zip(loadings.iter()).map(|(a, b)| a * b).sum();
    &loadings / square.sqrt().copysign(vector.sum())
}

impl Component {
    fn new(profiles: &Profiles, regulator: usize, targets: &[Listed]) -> Self {
        let mut members = targets.to_vec();
        members.sort_by(|a, b| b.grade.total_cmp(&a.grade));
        members.truncate(MOST_MEMBERS);
        let own = Listed { other: regulator, grade: members[0].grade, sign: Sign::Unknown };
        members.extend(profiles.is_measured(regulator).then_some(own));
        let genes = Vec::from_iter(members.iter().map(|member| member.other));
        let columns = columns_of(profiles.values.as_ref(), &genes);
        let gram = products(columns.as_ref(), columns.as_ref());
        let loadings = std::array::from_fn(|fold| {
            let scale = |it: Listed| if it.other % FOLDS == fold { 0.0 } else { it.grade.sqrt() };
            leading(&gram, &Col::from_fn(members.len(), |at| scale(members[at])))
        });
        Self { members, loadings }
    }

    fn majority(&self, fold: usize) -> Sign {
        let votes = self.members.iter().zip(self.loadings[fold].iter());
        Sign::of(votes.map(|(member, loading)| member.sign.number() * loading).sum())
    }

    fn add_to(&self, activity: &mut [f64], profiles: &Profiles, fold: usize) {
        for (member, loading) in self.members.iter().zip(self.loadings[fold].iter()) {
            let values = profiles.values.col_as_slice(member.other);
            activity.iter_mut().zip(values).for_each(|(sum, value)| *sum += loading * value);
        }
    }
}

impl Activities {
    pub(super) fn new(
        profiles: &Profiles,
        lists: &Lists,
        control: Control<'_>,
    ) -> Result<Self, InferError> {
        let component = |(&regulator, targets): (&usize, &Vec<Listed>)| {
            check_cancelled(control).map(|()| Component::new(profiles, regulator, targets))
        };
        let components =
            lists.regulators.par_iter().zip(&lists.targets).with_max_len(1).map(component);
        let components: Vec<Component> = components.collect::<Result<_, _>>()?;
        let (rows, genes) = profiles.values.shape();
        let mut of_genes = vec![Vec::new(); genes];
        for fold in 0..FOLDS {
            let mut activities = Mat::zeros(rows, components.len());
            (par_columns(&mut activities).zip(&components))
                .for_each(|(activity, component)| component.add_to(activity, profiles, fold));
            let prior = |(at, targets): (usize, &Vec<Listed>)| match activities.col(at).norm_l2() {
                0.5.. => log_odds(lists.share(targets.len()).min(0.5)),
                _ => f64::NEG_INFINITY,
            };
            let priors = Vec::from_iter(lists.targets.iter().enumerate().map(prior));
            let activities = std::sync::Arc::new(activities);
            let candidates = CrossProducts::sharing(activities.clone());
            candidates.fill(|| control.is_cancelled());
            let own = (fold..genes).step_by(FOLDS).filter(|&gene| profiles.is_measured(gene));
            let own = Vec::from_iter(own);
            let follow = |gene: usize, correlations: &[f64]| {
                let found =
                    profiles.regress(gene, (&candidates, correlations), &priors, control)?;
                let following = |at: usize| {
                    let gain = Some(found.log_odds()[at] - priors[at]).filter(|it| it.is_finite());
                    Following {
                        gain: gain.unwrap_or(0.0) as f32,
                        correlation: correlations[at] as f32,
                    }
                };
                Ok(Vec::from_iter((0..priors.len()).map(following)))
            };
            for (&gene, found) in own.iter().zip(profiles.compare(&own, &activities, follow)?) {
                of_genes[gene] = found;
            }
        }
        let majorities = components.iter().map(|it| std::array::from_fn(|fold| it.majority(fold)));
        Ok(Self { of_genes, majorities: majorities.collect() })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::design::algebra::principal_axes;

    proptest! {
        #![proptest_config(crate::tests::seeded(32))]

        #[test]
        fn the_power_method_finds_the_first_principal_component(
            noise in prop::collection::vec(-1.0..1.0f64, 20 * 6),
            scales in prop::collection::vec(0.5..1.0f64, 6),
        ) {
            let shared = |row: usize, gene: usize| 2.0 * noise[row] * if gene == 2 { -1.0 } else { 1.0 };
            let values = Mat::from_fn(20, 6, |row, gene| shared(row, gene) + noise[20 * gene + row]);
            let scales = Col::from_fn(6, |gene| if gene == 4 { 0.0 } else { scales[gene] });
            let loadings = leading(&products(values.as_ref(), values.as_ref()), &scales);
            let scaled = &values * scales.as_diagonal();
            let (squares, axes) = principal_axes(scaled.as_ref());
            let expected = &scaled * axes.col(0) / squares[0].sqrt().copysign(axes.col(0).sum());
            prop_assert!(loadings[4] == 0.0 && (&values * loadings - expected).norm_max() < 1e-6);
        }
    }
}
