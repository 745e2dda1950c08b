//! The candidates' cross-products: one number for all lanes, or one for each.

use std::ops::{Mul, Sub};

use bma_core::internal::Doubles;
use pulp::Simd;

use crate::Bmalr;
use crate::block::Block;

/// The targets of one walk. A block has one or more columns of these.
pub(super) type Lanes<S> = Doubles<S, 2>;

/// One column of a table that has a row of [`Bmalr::BLOCK`] lanes.
#[inline(always)]
pub(super) fn place<S: Simd>(row: usize, column: usize) -> usize {
    row * (Bmalr::BLOCK / Lanes::<S>::WIDTH) + column
}

pub(super) trait Entry<S: Simd>: Copy + Mul<Output = Self> + Sub<Output = Self> {
    fn splat(simd: S, value: f64) -> Self;

    fn lanes(self, simd: S) -> Lanes<S>;

    /// `1/√max(self, least)`.
    fn inverse_root(self, simd: S, least: f64) -> Self;

    /// Writes a candidate's products with the later ones.
    fn read(simd: S, block: &Block<'_>, column: usize, candidate: usize, row: &mut [Self]);
}

impl<S: Simd> Entry<S> for f64 {
    #[inline(always)]
    fn splat(_: S, value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn lanes(self, simd: S) -> Lanes<S> {
        Lanes::splat(simd, self)
    }

    #[inline(always)]
    fn inverse_root(self, _: S, least: f64) -> Self {
        1.0 / if self > least { self } else { least }.sqrt()
    }

    #[inline(always)]
    fn read(_: S, block: &Block<'_>, _: usize, candidate: usize, row: &mut [Self]) {
        let all = block.lanes[0].products.row(candidate);
        for (entry, product) in row.iter_mut().zip(all.tail(candidate + 1)) {
            *entry = product;
        }
    }
}

impl<S: Simd> Entry<S> for Lanes<S> {
    #[inline(always)]
    fn splat(simd: S, value: f64) -> Self {
        Self::splat(simd, value)
    }

    #[inline(always)]
    fn lanes(self, _: S) -> Self {
        self
    }

    #[inline(always)]
    fn inverse_root(self, simd: S, least: f64) -> Self {
        Self::splat(simd, 1.0) / self.max(Self::splat(simd, least)).sqrt()
    }

    #[inline(always)]
    fn read(simd: S, block: &Block<'_>, column: usize, candidate: usize, row: &mut [Self]) {
        let table = block.own_products(candidate);
        for (later, entry) in row.iter_mut().enumerate() {
            *entry = Self::load(simd, &table, place::<S>(later, column));
        }
    }
}
