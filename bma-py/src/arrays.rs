//! numpy's arrays as a matrix, without a copy.

use bma::{Matrix, Number, SparseIndex};
use numpy::{Element, PyArray1, PyArrayMethods};
use pyo3::prelude::*;

use crate::value_error;

/// The values of a contiguous array, which it keeps alive.
struct Held<T: 'static> {
    values: &'static [T],
    _owner: Py<PyArray1<T>>,
}

impl<T: Element> Held<T> {
    #[allow(
        unsafe_code,
        reason = "the work outlives any borrow that is tied to the interpreter's lock"
    )]
    fn new(array: &Bound<'_, PyAny>) -> PyResult<Self> {
        let array = array.cast::<PyArray1<T>>()?;
        let readable = array.try_readonly()?;
        let values = readable.as_slice()?;
        // SAFETY: numpy neither frees nor moves the values of an array that has a reference, and they are
        // lent only for as long as `self`, which has one. As with numpy's own functions, the caller must
        // not write to them meanwhile.
        let values = unsafe { std::slice::from_raw_parts(values.as_ptr(), values.len()) };
        Ok(Self { values, _owner: array.clone().unbind() })
    }
}

impl<T> AsRef<[T]> for Held<T> {
    fn as_ref(&self) -> &[T] {
        self.values
    }
}

/// A shape, whether the samples vary slowest, the values, and if they are sparse their offsets and indices.
#[derive(FromPyObject)]
pub(crate) struct Parts<'py>(
    (usize, usize),
    bool,
    Bound<'py, PyAny>,
    Option<[Bound<'py, PyAny>; 2]>,
);

impl Parts<'_> {
    pub(crate) fn matrix(&self) -> PyResult<Matrix<'static>> {
        if self.2.is_instance_of::<PyArray1<f32>>() { self.of::<f32>() } else { self.of::<f64>() }
    }

    fn of<T: Element + Number>(&self) -> PyResult<Matrix<'static>> {
        let (Self(shape, by_sample, ..), values) = (self, Held::<T>::new(&self.2)?);
        match &self.3 {
            None if *by_sample => Matrix::row_major(*shape, values).map_err(value_error),
            None => Matrix::column_major(*shape, values).map_err(value_error),
            Some(both) if both[1].is_instance_of::<PyArray1<i32>>() => {
                self.sparse::<T, i32>(both, values)
            }
            Some(both) => self.sparse::<T, i64>(both, values),
        }
    }

    fn sparse<T: Element + Number, I: Element + SparseIndex>(
        &self,
        [offsets, indices]: &[Bound<'_, PyAny>; 2],
        values: Held<T>,
    ) -> PyResult<Matrix<'static>> {
        let (offsets, indices) = (Held::<i64>::new(offsets)?, Held::<I>::new(indices)?);
        let (shape, make) = (self.0, if self.1 { Matrix::csr } else { Matrix::csc });
        self.2.py().detach(|| make(shape, offsets, indices, values)).map_err(value_error)
    }
}
