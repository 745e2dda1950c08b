//! Simulated data.
