//! Transitive reduction of weighted directed graphs, cycles included.
