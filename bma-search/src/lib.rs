//! Bayesian model averaging for linear regression: exact, sampled or in Occam's window.
