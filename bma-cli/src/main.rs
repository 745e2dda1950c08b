//! The `bma` command.

fn main() {}
