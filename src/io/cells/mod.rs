//! The formats of single cells, which all stay sparse.

pub(super) mod facts;
#[cfg(feature = "h5ad")]
mod h5ad;
#[cfg(feature = "h5ad")]
mod hdf5;
#[cfg(feature = "h5ad")]
mod loom;
mod matrix_market;
pub(super) mod tenx;
#[cfg(feature = "h5ad")]
mod tenx_h5;

#[cfg(feature = "h5ad")]
pub(super) use hdf5::read as read_hdf5;
