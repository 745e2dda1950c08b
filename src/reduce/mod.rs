//! Transitive reduction of networks.
