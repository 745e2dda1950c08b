//! The marginal likelihood of a linear model, from its size and its R².

use crate::special::log_hypergeometric;

/// The least `1 − R²` under the priors that would otherwise diverge at a perfect fit.
const LEAST_UNEXPLAINED: f64 = 1e-12;

/// A prior on the coefficients and a sample size: all that it takes to score a model.
///
/// ```
/// let likelihood = bma_core::Likelihood::g_prior(47.0, 47.0);
/// assert_eq!(likelihood.log_bayes_factor(0, 1.0), 0.0);
/// assert!(likelihood.log_bayes_factor(1, 0.5) > likelihood.log_bayes_factor(2, 0.49));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Likelihood {
    law: PowerLaw,
    /// `ln(1 + offset)`, which makes the empty model score 0.
    origin: f64,
    prior: Prior,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Prior {
    /// With its shrinkage.
    G(f64),
    HyperG(f64),
    Bic,
}

/// A score of the form `constant − penalty·k − exponent·ln(offset + 1 − R²)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PowerLaw {
    /// About half the sample size.
    pub exponent: f64,
    /// `1/g` under a g-prior.
    pub offset: f64,
    /// The cost of one more variable.
    pub penalty: f64,
}

impl PowerLaw {
    /// The logarithm of the Bayes factor for one more variable, given `1 − R²` without it and with it.
    #[inline]
    pub fn log_bayes_factor(&self, without: f64, with: f64) -> f64 {
        self.exponent * ((self.offset + without) / (self.offset + with.max(0.0))).ln()
            - self.penalty
    }
}

/// The posterior moments of `s = g/(1 + g)`, the factor that shrinks least-squares coefficients.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Shrinkage {
    /// The mean of `s`.
    pub mean: f64,
    /// The mean of `s²`.
    pub mean_square: f64,
}

impl Likelihood {
    fn new(prior: Prior, exponent: f64, offset: f64, penalty: f64) -> Self {
        Self { law: PowerLaw { exponent, offset, penalty }, origin: (1.0 + offset).ln(), prior }
    }

    /// Zellner's g-prior with a fixed, positive g:
    /// `(n−1−k)/2·ln(1+g) − (n−1)/2·ln(1 + g(1−R²))`.
    pub fn g_prior(samples: f64, g: f64) -> Self {
        Self::new(Prior::G(g / (1.0 + g)), (samples - 1.0) / 2.0, 1.0 / g, g.ln_1p() / 2.0)
    }

    /// The hyper-g prior with `a` in (2, 4]: `(a−2)/(k+a−2)·₂F₁((n−1)/2, 1; (k+a)/2; R²)`.
    pub fn hyper_g(samples: f64, a: f64) -> Self {
        Self::new(Prior::HyperG(a), (samples - 1.0) / 2.0, LEAST_UNEXPLAINED, 0.0)
    }

    /// The BIC approximation: `−n/2·ln(1−R²) − k/2·ln n`.
    pub fn bic(samples: f64) -> Self {
        Self::new(Prior::Bic, samples / 2.0, LEAST_UNEXPLAINED, samples.ln() / 2.0)
    }

    /// The score as a power law, which it is under every prior but hyper-g.
    #[inline]
    pub fn power_law(&self) -> Option<PowerLaw> {
        (!matches!(self.prior, Prior::HyperG(_))).then_some(self.law)
    }

    /// A power law under which adding a variable raises the score by at least as much as it does.
    pub fn envelope(&self) -> PowerLaw {
        self.law
    }

    /// The logarithm of the Bayes factor against the empty model, given k and `1 − R²`.
    #[inline]
    pub fn log_bayes_factor(&self, size: usize, unexplained: f64) -> f64 {
        let PowerLaw { exponent, offset, penalty } = self.law;
        match self.prior {
            Prior::HyperG(a) => (a / 2.0 - 1.0).ln() + self.log_integral(size, a, unexplained),
            _ => {
                exponent * (self.origin - (offset + unexplained.max(0.0)).ln())
                    - penalty * size as f64
            }
        }
    }

    /// `ln ∫ (1−s)^((k+a)/2 − 2) · (1 − s·R²)^(−(n−1)/2) ds` over [0, 1].
    fn log_integral(&self, size: usize, a: f64, unexplained: f64) -> f64 {
        let c = (size as f64 + a) / 2.0;
        let unexplained = unexplained.clamp(LEAST_UNEXPLAINED, 1.0);
        log_hypergeometric(self.law.exponent, c, unexplained) - (c - 1.0).ln()
    }

    /// The same or, in place of hyper-g, the g-prior that shrinks this model as much.
    #[must_use]
    pub fn with_fixed_g(self, size: usize, unexplained: f64) -> Self {
        let Prior::HyperG(a) = self.prior else { return self };
        let [own, more] = [size, size + 2].map(|size| self.log_integral(size, a, unexplained));
        Self::g_prior(2.0 * self.law.exponent + 1.0, (own - more).exp_m1().max(1e-9))
    }

    /// Under hyper-g, moves from the g of `last` to one drawn from the posterior of a model with
    /// this size and `1 − R²`. `uniform` gives numbers in (0, 1].
    pub fn draw_g(
        &self,
        last: &Self,
        (size, unexplained): (usize, f64),
        mut uniform: impl FnMut() -> f64,
    ) -> Option<Self> {
        let Prior::HyperG(a) = self.prior else { return None };
        // With t = 1/(1 + g), the density of t^shape falls as t rises, so a slice starts at 0.
        let (left, exponent) = (unexplained.clamp(LEAST_UNEXPLAINED, 1.0), self.law.exponent);
        let shape = (size as f64 + a) / 2.0 - 1.0;
        let mut t = last.law.offset / (1.0 + last.law.offset);
        for _ in 0..2 + size.min(4) {
            let level = (left + t * (1.0 - left)) * uniform().powf(-1.0 / exponent);
            let end = if level < 1.0 { (level - left) / (1.0 - left) } else { 1.0 };
            t = (end * uniform().powf(1.0 / shape)).clamp(1e-100, 1.0 - 1e-9);
        }
        Some(Self::g_prior(2.0 * exponent + 1.0, 1.0 / t - 1.0))
    }

    /// How much a model's coefficients shrink.
    #[inline]
    pub fn shrinkage(&self, size: usize, unexplained: f64) -> Shrinkage {
        let fixed = |mean: f64| Shrinkage { mean, mean_square: mean * mean };
        match self.prior {
            Prior::G(shrinkage) => fixed(shrinkage),
            Prior::Bic => fixed(1.0),
            Prior::HyperG(a) => {
                // Two more variables put one more power of 1 − s under the integral.
                let [zeroth, first, second] =
                    [0, 2, 4].map(|more| self.log_integral(size + more, a, unexplained));
                let (first, second) = ((first - zeroth).exp(), (second - zeroth).exp());
                Shrinkage { mean: 1.0 - first, mean_square: 1.0 - 2.0 * first + second }
            }
        }
    }
}
