//! Every candidate's residual given a model, in single precision and in one pass.
//!
//! A change of one variable moves all residuals along one direction. With `u` that direction's
//! weights and `z` its product with the response, the pass computes for every candidate `j`
//!
//! ```text
//! w = Σᵢ uᵢ·G[Sᵢ, j]        d ∓= w²        c ∓= z·w
//! ```
//!
//! The weights come from the exact fit, so rounding errors add up but never feed on each other, and
//! their bound is known. The callers settle in double precision whatever it leaves in doubt.

use pulp::{Arch, Simd, WithSimd};

use crate::lanes::Group;
use crate::simd::{Aligned, PADDING, flush};
use crate::{LeastSquares, Residual, Subset};

/// The relative error of one `f32` operation.
pub(crate) const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// How far the single-precision residuals can be from the exact ones.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drift {
    /// Worst-case bounds.
    pub(crate) variance: f64,
    pub(crate) covariance: f64,
    /// The expected squared error, in units of [`ROUNDING`]².
    pub(crate) typical: f64,
}

/// The residual variance and residual covariance with the response of every candidate.
///
/// It belongs to one [`Subset`], and costs k + 2 multiply-adds per candidate to follow a change.
/// The entries of the subset's own members, and of a private variable, mean nothing.
#[derive(Debug)]
pub struct Scan {
    pub(crate) variance: Aligned<f32>,
    pub(crate) covariance: Aligned<f32>,
    pub(crate) drift: Drift,
    pub(crate) arch: Arch,
}

impl Scan {
    /// The scan of the empty model.
    pub fn new(problem: LeastSquares<'_>) -> Self {
        let covariance = Aligned::padded(problem.response, 0.0);
        let variance = Aligned::filled(problem.diagonal as f32, covariance.len());
        let error = ROUNDING * problem.diagonal;
        let drift = Drift { variance: error, covariance: error, typical: 1.0 };
        Self { variance, covariance, drift, arch: Arch::new() }
    }

    /// Room for a scan.
    pub(crate) fn blank(size: usize) -> Self {
        let [variance, covariance] =
            [(); 2].map(|()| Aligned::filled(0.0, size.next_multiple_of(PADDING)));
        Self { variance, covariance, drift: Drift::default(), arch: Arch::new() }
    }

    /// Uses this instruction set, not the best one, for this scan and those that follow from it.
    #[doc(hidden)]
    #[must_use]
    pub fn with_arch(self, arch: Arch) -> Self {
        Self { arch, ..self }
    }

    /// A candidate's residual, to single precision.
    pub fn residual(&self, variable: usize) -> Residual {
        Residual {
            variance: self.variance[variable].into(),
            covariance: self.covariance[variable].into(),
        }
    }

    pub(crate) fn set(&mut self, variable: usize, residual: Residual) {
        self.variance[variable] = flush(residual.variance) as f32;
        self.covariance[variable] = flush(residual.covariance) as f32;
    }

    /// Becomes the scan of `fit`, given the scan from before `fit`'s last push.
    pub fn follow(&mut self, parent: &Self, fit: &Subset<'_>) {
        let step = Step::along(parent, fit, 1.0);
        (self.drift, self.arch) = (step.drift, parent.arch);
        step.run(Store { variance: &mut self.variance, covariance: &mut self.covariance });
        // A member's residuals are 0 to within rounding, which every screen would flag.
        if let Some(&member) = fit.members().last() {
            self.variance[member] = 1e15;
        }
    }
}

/// What a pass does with each group of new residuals.
pub(crate) trait Sink {
    /// Whether to leave out this run of [`PADDING`] candidates.
    #[inline(always)]
    fn skips(&self, _run: usize) -> bool {
        false
    }

    fn take<S: Simd>(&mut self, simd: S, group: usize, variance: Group<S>, covariance: Group<S>);
}

pub(crate) struct Store<'a> {
    pub(crate) variance: &'a mut [f32],
    pub(crate) covariance: &'a mut [f32],
}

impl Sink for Store<'_> {
    #[inline(always)]
    fn take<S: Simd>(&mut self, _: S, group: usize, variance: Group<S>, covariance: Group<S>) {
        variance.store(self.variance, group);
        covariance.store(self.covariance, group);
    }
}

/// One pass from a parent's scan along a direction.
pub(crate) struct Step<'a> {
    parent: &'a Scan,
    fit: &'a Subset<'a>,
    /// 1 to add the direction, −1 to delete it, 0 to stay.
    sign: f32,
    pub(crate) drift: Drift,
}

impl<'a> Step<'a> {
    pub(crate) fn along(parent: &'a Scan, fit: &'a Subset<'a>, sign: f32) -> Self {
        let mut drift = parent.drift;
        if sign != 0.0 {
            let weights = &fit.direction.weights;
            let (sum, squares) = weights
                .iter()
                .fold((0.0, 0.0), |(sum, squares), u| (sum + u.abs(), squares + u * u));
            // Rounding the row, the weight and each partial sum; |w| is at most √diagonal.
            let error = (weights.len() + 3) as f64 * ROUNDING * sum;
            let (reach, own) = (fit.problem.diagonal, 3.0 * ROUNDING * fit.problem.diagonal);
            drift.variance += error * (2.0 * reach + error) + own;
            drift.covariance += error * fit.direction.response.abs() + own;
            drift.typical += squares;
        }
        Self { parent, fit, sign, drift }
    }

    pub(crate) fn run(self, sink: impl Sink) {
        self.parent.arch.dispatch(Pass { step: self, sink });
    }
}

struct Pass<'a, K> {
    step: Step<'a>,
    sink: K,
}

impl<K: Sink> WithSimd for Pass<'_, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        /// Models up to this size keep their terms on the stack.
        const INLINE: usize = 12;
        let Self { step: Step { parent, fit, sign, .. }, mut sink } = self;
        let size = if sign == 0.0 { 0 } else { fit.rows.len() };
        let (mut inline, mut spilled) = ([(0.0f32, &[][..]); INLINE], Vec::new());
        let terms = if size <= INLINE {
            &mut inline[..size]
        } else {
            spilled.resize(size, inline[0]);
            &mut spilled[..]
        };
        for ((term, row), &weight) in terms.iter_mut().zip(&fit.rows).zip(&fit.direction.weights) {
            *term = (flush(weight) as f32, row.single());
        }

        let response = Group::splat(simd, -sign * flush(fit.direction.response) as f32);
        // Flipping the sign bit keeps the multipliers free.
        let flip = Group::splat(simd, if sign > 0.0 { -0.0 } else { 0.0 });
        let (variances, covariances) = (&*parent.variance, &*parent.covariance);
        for group in 0..variances.len() / Group::<S>::WIDTH {
            if sink.skips(group * Group::<S>::WIDTH / PADDING) {
                continue;
            }
            let mut along = Group::splat(simd, 0.0);
            for &(weight, row) in &*terms {
                along = Group::splat(simd, weight).mul_add(Group::load(simd, row, group), along);
            }
            let variance = along.bit_xor(flip).mul_add(along, Group::load(simd, variances, group));
            let covariance = response.mul_add(along, Group::load(simd, covariances, group));
            sink.take(simd, group, variance, covariance);
        }
    }
}

/// Adds a candidate to an ascending list, unless it is there.
pub(crate) fn insert_sorted(list: &mut Vec<u32>, candidate: usize) {
    if let Err(at) = list.binary_search(&(candidate as u32)) {
        list.insert(at, candidate as u32);
    }
}
