//! The odds of adding each candidate to a model, in the same pass as its scan.

use pulp::{Arch, Simd};

use crate::scan::{Group, ROUNDING, Sink, Step, Store};
use crate::scan::{group_at, group_mut, insert_sorted, push_marked};
use crate::simd::{Aligned, PADDING};
use crate::{LeastSquares, PowerLaw, Scan, Subset};

/// Log-odds above this are left to the caller, and those below its negative are raised to it.
const LOG_RANGE: f32 = 55.0;
/// Stands for the prior log-odds of a candidate that cannot be added.
const BARRED: f32 = -1e30;

/// What decides the odds, apart from the model.
#[derive(Debug)]
pub struct OddsRule {
    law: Option<PowerLaw>,
    prior: Aligned<f32>,
    saved: Vec<f32>,
    /// A private variable that may be added, which the scan cannot follow.
    private: Option<usize>,
    spare: Scan,
}

impl OddsRule {
    /// From the likelihood and each candidate's prior log-odds: infinite for those never added.
    /// Without a power law, every candidate is left [doubtful](Odds::doubtful).
    pub fn new(problem: LeastSquares<'_>, law: Option<PowerLaw>, prior_log_odds: &[f64]) -> Self {
        let mut prior = Aligned::padded(prior_log_odds, BARRED);
        prior.iter_mut().filter(|value| value.is_infinite()).for_each(|value| *value = BARRED);
        let private = problem.private.map(|(variable, _)| variable);
        let private = private.filter(|&v| std::mem::replace(&mut prior[v], BARRED) != BARRED);
        Self { law, prior, private, saved: Vec::new(), spare: Scan::new(problem) }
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
        let scan = Scan::new(problem);
        let odds = Aligned::filled(0.0, scan.variance.len());
        let sums = vec![0.0; odds.len() / PADDING];
        Self { fit: Subset::new(problem), scan, odds, sums, doubtful: Vec::new() }
    }

    /// Uses this instruction set, not the best one, here and in the models that follow from it.
    #[must_use]
    pub fn with_arch(self, arch: Arch) -> Self {
        Self { scan: self.scan.with_arch(arch), ..self }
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
        let mut parent = Scan::new(self.fit.problem).with_arch(self.scan.arch);
        self.fit.clear();
        for &member in members {
            self.fit.push(member);
            rule.spare.follow(&parent, &self.fit);
            std::mem::swap(&mut rule.spare, &mut parent);
        }
        self.evaluate(&parent, 0.0, None, rule, size_log_odds);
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
            twice_exponent: (2.0 * law.exponent) as f32,
            shift: (size_log_odds - law.penalty).max(BARRED.into()) as f32,
            trusted: if rule.law.is_some() { trusted.min(1e3) as f32 } else { 1e3 },
        });
        for (&member, &prior) in self.fit.members().iter().zip(&rule.saved) {
            rule.prior[member] = prior;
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
    twice_exponent: f32,
    shift: f32,
    trusted: f32,
}

/// `Σ terms[i]·xⁱ`.
#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, x: S::f32s, terms: [f32; N]) -> S::f32s {
    let mut sum = simd.splat_f32s(terms[N - 1]);
    for i in (0..N - 1).rev() {
        sum = simd.mul_add_e_f32s(sum, x, simd.splat_f32s(terms[i]));
    }
    sum
}

/// `eˣ` to a relative 10⁻⁵, for |x| up to [`LOG_RANGE`].
#[inline(always)]
fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    // Adding 1.5·2²³ rounds to a whole number and leaves it, biased, in the low bits.
    let (magic, log2_e) = (simd.splat_f32s(12_582_912.0 + 127.0), simd.splat_f32s(LOG2_E));
    let rounded = simd.mul_add_e_f32s(x, log2_e, magic);
    let fraction = simd.mul_add_e_f32s(x, log2_e, simd.sub_f32s(magic, rounded));
    let power = simd.wrapping_dyn_shl_u32s(simd.transmute_u32s_f32s(rounded), simd.splat_u32s(23));
    simd.mul_f32s(polynomial(simd, fraction, EXP2), simd.transmute_f32s_u32s(power))
}

const LOG2_E: f32 = std::f32::consts::LOG2_E;
/// `2ˣ` on [−½, ½], interpolated at Chebyshev nodes.
const EXP2: [f32; 5] = [1.0, 0.693_121, 0.240_223_5, 0.055_921_976, 0.009_666_368];
/// `atanh(z)/z` in powers of z², on [0, ½], interpolated at Chebyshev nodes.
const ATANH: [f32; 5] = [1.000_000_4, 0.333_271_5, 0.201_933_92, 0.122_261_696, 0.195_199_09];

impl Sink for Evaluate<'_> {
    /// `log-odds = prior + shift − exponent·ln(1 − c²/(d·scale))`, where the logarithm is
    /// `−2·atanh(z)` with `z = c²/(2·d·scale − c²)`: accurate however small the gain.
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, group: usize, variance: Group<S>, covariance: Group<S>) {
        self.store.take(simd, group, variance, covariance);
        let (zero, half) = (simd.splat_f32s(0.0), simd.splat_f32s(0.5));
        let prior = group_at::<S>(self.prior, group);
        let (mut odds, mut marks) = ([zero; 4], [zero; 4]);
        for i in 0..4 {
            let square = simd.mul_f32s(covariance[i], covariance[i]);
            let whole = simd.mul_f32s(variance[i], simd.splat_f32s(self.twice_scale));
            // Rounding can make the gain pass the whole; z is then large, never negative or NaN.
            let rest = simd.max_f32s(simd.sub_f32s(whole, square), simd.splat_f32s(1e-20));
            let z = simd.min_f32s(simd.div_f32s(square, rest), simd.splat_f32s(1.0));
            let z = simd.max_f32s(z, simd.splat_f32s(1e-15));
            let base = simd.add_f32s(prior[i], simd.splat_f32s(self.shift));
            let log_odds = simd.mul_add_e_f32s(
                simd.mul_f32s(z, simd.splat_f32s(self.twice_exponent)),
                polynomial(simd, simd.mul_f32s(z, z), ATANH),
                base,
            );
            let doubt = simd.max_f32s(
                simd.sub_f32s(simd.splat_f32s(self.trusted), variance[i]),
                simd.max_f32s(
                    simd.sub_f32s(z, half),
                    simd.sub_f32s(log_odds, simd.splat_f32s(LOG_RANGE)),
                ),
            );
            let allowed = simd.sub_f32s(base, simd.splat_f32s(BARRED / 2.0));
            marks[i] = simd.min_f32s(doubt, allowed);
            let kept = simd.and_m32s(
                simd.less_than_or_equal_f32s(doubt, zero),
                simd.greater_than_f32s(allowed, zero),
            );
            let value = exp(simd, simd.max_f32s(log_odds, simd.splat_f32s(-LOG_RANGE)));
            odds[i] = simd.select_f32s(kept, value, zero);
        }
        *group_mut::<S>(self.odds, group) = odds;
        let sum = simd.add_f32s(simd.add_f32s(odds[0], odds[1]), simd.add_f32s(odds[2], odds[3]));
        self.sums[group * 4 * S::F32_LANES / PADDING] += simd.reduce_sum_f32s(sum);
        push_marked(simd, group, marks, self.doubtful);
    }
}
