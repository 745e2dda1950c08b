//! BMALR: exact edge probabilities under the Gaussian-Wishart score.
