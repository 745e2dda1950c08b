//! The odds of adding each candidate to a model, in the same pass as its scan.

use std::f64::consts::LOG2_E;
use std::sync::Arc;

use pulp::{Arch, Simd};

use crate::lanes::Group;
use crate::scan::{ROUNDING, Sink, Step, Store, insert_sorted};
use crate::simd::{Aligned, PADDING};
use crate::{LeastSquares, PowerLaw, Scan, Subset};

/// Log-odds that may be above this are left to the caller.
const MOST_LOG_ODDS: f64 = 20.0;
/// Stands for the prior log-odds of a candidate that cannot be added.
const BARRED: f32 = -1e30;

/// What decides the odds, apart from the model.
#[derive(Debug)]
pub struct OddsRule {
    law: Option<PowerLaw>,
    /// The prior log-odds in base 2, and the largest in base e.
    prior: Aligned<f32>,
    most_prior: f64,
    saved: Vec<f32>,
    /// A private variable that may be added, which the scan cannot follow.
    private: Option<usize>,
    /// The scan of the empty model, and one to work in.
    empty: Arc<Scan>,
    spare: Option<Scan>,
}

impl OddsRule {
    /// From the likelihood and each candidate's prior log-odds: infinite for those never added.
    /// Without a power law, every candidate is left [doubtful](Odds::doubtful).
    pub fn new(problem: LeastSquares<'_>, law: Option<PowerLaw>, prior_log_odds: &[f64]) -> Self {
        let mut prior = Aligned::padded(prior_log_odds, BARRED);
        for value in prior.iter_mut().take(prior_log_odds.len()) {
            *value = if value.is_finite() { *value * LOG2_E as f32 } else { BARRED };
        }
        let most_prior =
            f64::from(prior.iter().fold(BARRED, |most, &it| if it > most { it } else { most }))
                / LOG2_E;
        let private = problem.private.map(|(variable, _)| variable);
        let private = private.filter(|&v| std::mem::replace(&mut prior[v], BARRED) != BARRED);
        Self {
            law,
            prior,
            most_prior,
            private,
            saved: Vec::new(),
            empty: Arc::new(Scan::new(problem)),
            spare: None,
        }
    }

    /// Changes the likelihood, for the odds that are computed from now on.
    pub fn set_law(&mut self, law: PowerLaw) {
        self.law = Some(law);
    }

    /// Uses this instruction set, not the best one.
    #[doc(hidden)]
    #[must_use]
    pub fn with_arch(mut self, arch: Arch) -> Self {
        Arc::get_mut(&mut self.empty).into_iter().for_each(|empty| empty.arch = arch);
        self
    }
}

/// A model with the posterior odds of adding each candidate to it.
///
/// The odds are single precision, good to about 0.2% at worst. A candidate for which that cannot be
/// promised (nearly collinear, or with overwhelming odds) has odds 0 here and is listed as
/// [doubtful](Self::doubtful), for the caller to score exactly.
#[derive(Debug)]
pub struct Odds<'a> {
    fit: Subset<'a>,
    pub(crate) scan: Scan,
    pub(crate) odds: Aligned<f32>,
    /// The summed odds of each run of [`PADDING`] candidates.
    sums: Vec<f32>,
    doubtful: Vec<u32>,
}

impl<'a> Odds<'a> {
    /// Room for a model's odds. Call [`Self::reset`] or [`Self::flip_from`] next.
    pub fn new(problem: LeastSquares<'a>) -> Self {
        let scan = Scan::blank(problem.size());
        let odds = Aligned::filled(0.0, scan.variance.len());
        let sums = vec![0.0; odds.len() / PADDING];
        Self { fit: Subset::new(problem), scan, odds, sums, doubtful: Vec::new() }
    }

    /// The model's exact fit.
    pub fn fit(&self) -> &Subset<'a> {
        &self.fit
    }

    /// The exact residual of a candidate.
    pub fn exact_residual(&mut self, variable: usize) -> crate::Residual {
        self.fit.residual(variable)
    }

    /// The single-precision residuals.
    pub fn scan(&self) -> &Scan {
        &self.scan
    }

    /// Each candidate's odds.
    pub fn odds(&self) -> &[f32] {
        &self.odds[..self.fit.problem.size()]
    }

    /// The candidates whose odds were not computed, in order.
    pub fn doubtful(&self) -> &[u32] {
        &self.doubtful
    }

    /// The sum of the odds.
    pub fn total(&self) -> f64 {
        self.sums.iter().map(|&sum| f64::from(sum)).sum()
    }

    /// The candidate at which the running sum of the odds passes `point`.
    pub fn pick(&self, mut point: f64) -> Option<usize> {
        let mut find = |values: &[f32]| {
            let passed = values.iter().position(|&value| {
                let here = point < f64::from(value);
                point -= if here { 0.0 } else { f64::from(value) };
                here
            });
            passed.or_else(|| values.iter().rposition(|&value| value > 0.0))
        };
        let start = find(&self.sums)? * PADDING;
        Some(start + find(&self.odds[start..][..PADDING])?)
    }

    /// Becomes the model with these members, from nothing.
    ///
    /// `size_log_odds` is added to every candidate's log-odds: a prior on the size of the model.
    pub fn reset(&mut self, members: &[usize], rule: &mut OddsRule, size_log_odds: f64) {
        self.fit.clear();
        // The last member's pass gives the odds too.
        let (last, earlier) = members.split_last().unzip();
        let mut parent = rule.spare.take();
        for (at, &member) in earlier.unwrap_or_default().iter().enumerate() {
            let spare = parent.get_or_insert_with(|| Scan::blank(self.fit.problem.size()));
            self.fit.push(member);
            self.scan.follow(if at == 0 { &rule.empty } else { spare }, &self.fit);
            std::mem::swap(&mut self.scan, spare);
        }
        last.into_iter().for_each(|&last| self.fit.push(last));
        let empty = rule.empty.clone();
        let from = parent.as_ref().filter(|_| members.len() > 1).unwrap_or(&empty);
        self.evaluate(from, f32::from(last.is_some()), None, rule, size_log_odds);
        rule.spare = parent;
    }

    /// Becomes the same model as `source`, under a rule that may have changed.
    pub fn rescore(&mut self, source: &Self, rule: &mut OddsRule, size_log_odds: f64) {
        self.fit.copy_from(&source.fit);
        self.evaluate(&source.scan, 0.0, None, rule, size_log_odds);
    }

    /// Becomes `parent` with one variable added or, if it is a member, deleted.
    pub fn flip_from(
        &mut self,
        parent: &Self,
        variable: usize,
        rule: &mut OddsRule,
        size_log_odds: f64,
    ) {
        self.fit.copy_from(&parent.fit);
        let position = self.fit.members().iter().position(|&member| member == variable);
        match position {
            Some(position) => self.fit.single_out(position),
            None => self.fit.push(variable),
        }
        let sign = if position.is_some() { -1.0 } else { 1.0 };
        self.evaluate(&parent.scan, sign, position, rule, size_log_odds);
        if let Some(position) = position {
            // A member's entries are not kept up, so the one that leaves starts afresh.
            self.scan.set(variable, self.fit.member_residual(position));
            self.fit.remove_singled_out(position);
            insert_sorted(&mut self.doubtful, variable);
        }
        // Scanning afresh costs k passes and leaves an error of about this trace.
        if self.scan.drift.typical > 32.0 * (1.0 + self.fit.inverse_trace()) {
            let members = self.fit.members().to_vec();
            self.reset(&members, rule, size_log_odds);
        }
    }

    fn evaluate(
        &mut self,
        parent: &Scan,
        sign: f32,
        leaving: Option<usize>,
        rule: &mut OddsRule,
        size_log_odds: f64,
    ) {
        let step = Step::along(parent, &self.fit, sign);
        (self.scan.drift, self.scan.arch) = (step.drift, parent.arch);
        let returned = leaving.map_or(0.0, |position| self.fit.member_residual(position).gain());
        let law = rule.law.unwrap_or(PowerLaw { exponent: 1.0, offset: 1.0, penalty: 0.0 });
        let scale = law.offset + self.fit.unexplained() + returned;
        // With errors e in the residuals, log-odds of 10 are off by 10·e/d + 2·e·√(10·exponent/
        // (d·scale)). This is the variance d at which each term reaches 0.002.
        let error = ROUNDING * step.drift.typical.sqrt();
        let trusted = (5e3 * error).max(1e7 * law.exponent * error * error / scale);

        // `2·atanh(z)` is at most `2.2·z` up to ½, where its polynomial ends.
        let shift = (size_log_odds - law.penalty).max(BARRED.into());
        let most_z = ((MOST_LOG_ODDS - rule.most_prior - shift) / (2.2 * law.exponent)).min(0.5);

        rule.saved.clear();
        for &member in self.fit.members() {
            rule.saved.push(std::mem::replace(&mut rule.prior[member], BARRED));
        }
        self.doubtful.clear();
        self.sums.fill(0.0);
        step.run(Evaluate {
            store: Store {
                variance: &mut self.scan.variance,
                covariance: &mut self.scan.covariance,
            },
            prior: &rule.prior,
            odds: &mut self.odds,
            sums: &mut self.sums,
            doubtful: &mut self.doubtful,
            twice_scale: (2.0 * scale) as f32,
            terms: ATANH.map(|term| term * (2.0 * LOG2_E * law.exponent) as f32),
            shift: (shift * LOG2_E) as f32,
            most_z: most_z.max(-1.0) as f32,
            trusted: if rule.law.is_some() { trusted.min(1e3) as f32 } else { 1e3 },
        });
        for (&member, &prior) in self.fit.members().iter().zip(&rule.saved) {
            rule.prior[member] = prior;
        }
        for run in self.doubtful.chunk_by(|a, b| *a as usize / PADDING == *b as usize / PADDING) {
            run.iter().for_each(|&candidate| self.odds[candidate as usize] = 0.0);
            let block = run[0] as usize / PADDING;
            self.sums[block] = self.odds[block * PADDING..][..PADDING].iter().sum();
        }
        if let Some(private) = rule.private
            && size_log_odds.is_finite()
            && !self.fit.members().contains(&private)
        {
            insert_sorted(&mut self.doubtful, private);
        }
    }
}

struct Evaluate<'a> {
    store: Store<'a>,
    prior: &'a [f32],
    odds: &'a mut [f32],
    sums: &'a mut [f32],
    doubtful: &'a mut Vec<u32>,
    twice_scale: f32,
    terms: [f32; 5],
    shift: f32,
    most_z: f32,
    trusted: f32,
}

/// `atanh(z)/z` in powers of z², on [0, ½], interpolated at Chebyshev nodes.
const ATANH: [f32; 5] = [1.000_000_4, 0.333_271_5, 0.201_933_92, 0.122_261_696, 0.195_199_09];

impl Sink for Evaluate<'_> {
    /// `log-odds = prior + shift − exponent·ln(1 − c²/(d·scale))`, where the logarithm is
    /// `−2·atanh(z)` with `z = c²/(2·d·scale − c²)`: accurate however small the gain.
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, group: usize, variance: Group<S>, covariance: Group<S>) {
        self.store.take(simd, group, variance, covariance);
        let square = covariance * covariance;
        // Rounding can make the gain pass the whole; z is then large, never negative or NaN.
        let rest = (variance * Group::splat(simd, self.twice_scale) - square)
            .max(Group::splat(simd, 1e-20));
        let z = (square / rest).min(Group::splat(simd, 1.0));
        let base = Group::load(simd, self.prior, group) + Group::splat(simd, self.shift);
        let doubt = (Group::splat(simd, self.most_z) - z)
            .bit_or(variance - Group::splat(simd, self.trusted));
        doubt.bit_and(Group::splat(simd, BARRED / 2.0) - base).push_negative(group, self.doubtful);
        let odds = z.mul_add((z * z).polynomial(self.terms), base).exp2();
        odds.store(self.odds, group);
        self.sums[group * Group::<S>::WIDTH / PADDING] += odds.sum();
    }
}
