//! A Cholesky factor that follows changes to its matrix.

/// A change would leave the matrix singular or indefinite. The factor is left as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the matrix would not be positive definite")]
#[non_exhaustive]
pub struct NotPositiveDefinite;

/// The lower triangular `L` with `L·Lᵀ = A`, for a positive definite `A` of order k.
///
/// Each change costs O(k²), against O(k³) for factoring afresh. Methods that take a vector panic
/// if its length is not k.
///
/// ```
/// use bma_core::Cholesky;
///
/// let mut factor = Cholesky::new();
/// factor.append(&[], 4.0)?;
/// factor.append(&[2.0], 10.0)?; // A = [[4, 2], [2, 10]]
/// assert_eq!(factor.row(1), [1.0, 3.0]);
///
/// factor.delete(0); // A = [[10]]
/// factor.update(&[3.0]); // A = [[19]]
/// assert!((factor.log_determinant() - 19f64.ln()).abs() < 1e-12);
/// # Ok::<(), bma_core::NotPositiveDefinite>(())
/// ```
#[derive(Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Cholesky {
    /// The rows of the triangle, one after another.
    packed: Vec<f64>,
    inverse_diagonal: Vec<f64>,
}

impl Clone for Cholesky {
    fn clone(&self) -> Self {
        Self { packed: self.packed.clone(), inverse_diagonal: self.inverse_diagonal.clone() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.packed.clone_from(&source.packed);
        self.inverse_diagonal.clone_from(&source.inverse_diagonal);
    }
}

#[inline]
fn row_start(row: usize) -> usize {
    row * (row + 1) / 2
}

#[inline]
pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

impl Cholesky {
    /// The factor of the matrix with no variables.
    pub fn new() -> Self {
        Self::default()
    }

    #[doc(hidden)]
    pub fn into_parts(self) -> (Vec<f64>, Vec<f64>) {
        (self.packed, self.inverse_diagonal)
    }

    #[doc(hidden)]
    pub fn from_parts(packed: Vec<f64>, inverse_diagonal: Vec<f64>) -> Option<Self> {
        (packed.len() == row_start(inverse_diagonal.len()))
            .then_some(Self { packed, inverse_diagonal })
    }

    /// The number of variables, k.
    #[inline]
    pub fn order(&self) -> usize {
        self.inverse_diagonal.len()
    }

    /// A row of `L`, up to and including the diagonal.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.packed[row_start(row)..][..=row]
    }

    /// `ln det A`.
    pub fn log_determinant(&self) -> f64 {
        -2.0 * self.inverse_diagonal.iter().map(|value| value.ln()).sum::<f64>()
    }

    /// Appends a variable, given its products with those present and with itself.
    pub fn append(&mut self, products: &[f64], square: f64) -> Result<(), NotPositiveDefinite> {
        let mut row = products.to_vec();
        self.solve_lower(&mut row);
        let pivot = square - dot(&row, &row);
        if !(pivot > 0.0 && pivot.is_finite()) {
            return Err(NotPositiveDefinite);
        }
        self.append_solved(&row, pivot.sqrt());
        Ok(())
    }

    /// Appends a variable whose row of `L` is known.
    #[inline]
    pub(crate) fn append_solved(&mut self, row: &[f64], diagonal: f64) {
        self.packed.extend_from_slice(row);
        self.packed.push(diagonal);
        self.inverse_diagonal.push(1.0 / diagonal);
    }

    /// Keeps the first `order` variables, in constant time.
    #[inline]
    pub fn truncate(&mut self, order: usize) {
        self.packed.truncate(row_start(order));
        self.inverse_diagonal.truncate(order);
    }

    /// Deletes the variable at this position. Panics if there is none.
    pub fn delete(&mut self, position: usize) {
        let order = self.order();
        // The deleted column's share of the later variables returns to them as an update.
        let (mut small, mut large) = ([0.0; 16], Vec::new());
        let later = order - position - 1;
        let column = small.get_mut(..later).unwrap_or_else(|| {
            large.resize(later, 0.0);
            &mut large
        });
        for row in position + 1..order {
            let (from, to) = (row_start(row), row_start(row - 1));
            column[row - position - 1] = self.packed[from + position];
            self.packed.copy_within(from..from + position, to);
            self.packed.copy_within(from + position + 1..=from + row, to + position);
        }
        self.inverse_diagonal.remove(position);
        self.packed.truncate(row_start(order - 1));
        self.rotate_in(position, column, 1.0);
    }

    /// Changes `A` to `A + v·vᵀ`.
    pub fn update(&mut self, vector: &[f64]) {
        assert_eq!(vector.len(), self.order(), "one value per variable");
        self.rotate_in(0, &mut vector.to_vec(), 1.0);
    }

    /// Changes `A` to `A − v·vᵀ`.
    pub fn downdate(&mut self, vector: &[f64]) -> Result<(), NotPositiveDefinite> {
        assert_eq!(vector.len(), self.order(), "one value per variable");
        let mut changed = self.clone();
        changed.rotate_in(0, &mut vector.to_vec(), -1.0);
        if !changed.inverse_diagonal.iter().all(|value| value.is_finite()) {
            return Err(NotPositiveDefinite);
        }
        *self = changed;
        Ok(())
    }

    /// Adds `sign · v·vᵀ` to the block from `first` on, by Givens or hyperbolic rotations.
    fn rotate_in(&mut self, first: usize, vector: &mut [f64], sign: f64) {
        for column in first..self.order() {
            let at = row_start(column) + column;
            let (old, entering) = (self.packed[at], vector[column - first]);
            let new = (old * old + sign * entering * entering).sqrt();
            let (cosine, sine) = (new / old, entering / old);
            self.packed[at] = new;
            self.inverse_diagonal[column] = 1.0 / new;
            for row in column + 1..self.order() {
                let entry = &mut self.packed[row_start(row) + column];
                let rest = &mut vector[row - first];
                *entry = (*entry + sign * sine * *rest) / cosine;
                *rest = cosine * *rest - sine * *entry;
            }
        }
    }

    /// Replaces `b` with `L⁻¹·b`.
    #[inline]
    pub fn solve_lower(&self, vector: &mut [f64]) {
        assert_eq!(vector.len(), self.order(), "one value per variable");
        for (i, inverse) in self.inverse_diagonal.iter().enumerate() {
            vector[i] = (vector[i] - dot(self.row(i), &vector[..i])) * inverse;
        }
    }

    /// Replaces `b` with `L⁻ᵀ·b`.
    #[inline]
    pub fn solve_upper(&self, vector: &mut [f64]) {
        assert_eq!(vector.len(), self.order(), "one value per variable");
        for (i, inverse) in self.inverse_diagonal.iter().enumerate().rev() {
            let solved = vector[i] * inverse;
            vector[i] = solved;
            for (value, entry) in vector[..i].iter_mut().zip(self.row(i)) {
                *value -= solved * entry;
            }
        }
    }

    /// Replaces `b` with `A⁻¹·b`.
    pub fn solve(&self, vector: &mut [f64]) {
        self.solve_lower(vector);
        self.solve_upper(vector);
    }
}
