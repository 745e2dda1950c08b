//! Tests that need the crate's private parts.

mod downdating;
mod streaming;
mod toy_method;
