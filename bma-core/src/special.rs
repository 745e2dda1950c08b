//! Special functions.

/// `ln(p / (1 − p))`: infinite at 0 and 1.
pub fn log_odds(probability: f64) -> f64 {
    probability.ln() - (-probability).ln_1p()
}

/// The inverse of [`log_odds`].
#[inline]
pub fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// `ln Σ exp(value)`, without overflow.
pub fn log_sum_exp(values: &[f64]) -> f64 {
    let most = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    if most.is_infinite() {
        return most;
    }
    most + values.iter().map(|value| (value - most).exp()).sum::<f64>().ln()
}

/// The distribution function of Student's t.
pub fn student_t_cdf(t: f64, degrees_of_freedom: f64) -> f64 {
    if t == 0.0 || t.abs() > 1e150 {
        return if t == 0.0 { 0.5 } else { f64::from(t > 0.0) };
    }
    let whole = degrees_of_freedom + t * t;
    let (a, x, rest) = (degrees_of_freedom / 2.0, degrees_of_freedom / whole, t * t / whole);
    let tail = incomplete_beta(a, 0.5, x, rest) / 2.0;
    if t > 0.0 { 1.0 - tail } else { tail }
}

/// `ln(xᵃ·restᵇ / B(a, b))`, where `rest = 1 − x`.
fn log_beta_kernel(a: f64, b: f64, x: f64, rest: f64) -> f64 {
    a * x.ln() + b * rest.ln() + libm::lgamma(a + b) - libm::lgamma(a) - libm::lgamma(b)
}

fn converges_quickly(a: f64, b: f64, x: f64) -> bool {
    x * (a + b + 2.0) < a + 1.0
}

/// The regularised incomplete beta function.
fn incomplete_beta(a: f64, b: f64, x: f64, rest: f64) -> f64 {
    let kernel = log_beta_kernel(a, b, x, rest).exp();
    if converges_quickly(a, b, x) {
        kernel * continued_fraction(a, b, x) / a
    } else {
        1.0 - kernel * continued_fraction(b, a, rest) / b
    }
}

/// `ln ₂F₁(top, 1; bottom; 1 − rest)`.
pub(crate) fn log_hypergeometric(top: f64, bottom: f64, rest: f64) -> f64 {
    let (a, b, x) = (bottom - 1.0, top - bottom + 1.0, 1.0 - rest);
    if b <= 0.0 || converges_quickly(a, b, x) {
        return continued_fraction(a, b, x).ln();
    }
    let log_kernel = log_beta_kernel(a, b, x, rest);
    let upper_tail = log_kernel.exp() * continued_fraction(b, a, rest) / b;
    (-upper_tail).ln_1p() + a.ln() - log_kernel
}

/// `₂F₁(a + b, 1; a + 1; x)` by Lentz's method (DLMF 8.17.22).
fn continued_fraction(a: f64, b: f64, x: f64) -> f64 {
    let nonzero = |value: f64| if value.abs() < 1e-300 { 1e-300 } else { value };
    let (mut value, mut upper, mut lower) = (1.0, 1.0, 0.0);
    let mut advance = |term: f64| {
        lower = 1.0 / nonzero(1.0 + term * lower);
        upper = nonzero(1.0 + term / upper);
        value *= upper * lower;
        upper * lower
    };
    for m in (0..20_000).map(f64::from) {
        let odd = advance(-(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0)));
        let even =
            advance((m + 1.0) * (b - m - 1.0) * x / ((a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0)));
        if (odd * even - 1.0).abs() < 1e-15 {
            break;
        }
    }
    1.0 / value
}
