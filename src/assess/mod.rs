//! Judging a network against a reference.
