//! Cross-products, Cholesky updates and a SIMD scan over regression subsets.
