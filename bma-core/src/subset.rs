//! The least-squares fit of one subset of the variables, in double precision.

use crate::cholesky::dot;
use crate::{Cholesky, LeastSquares, RowRef};

/// A variable with less residual variance than this is explained by the model, and cannot join it.
pub const COLLINEAR: f64 = 1e-9;

/// What is left of a variable once other variables have been regressed out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Residual {
    /// Its sum of squares.
    pub variance: f64,
    /// Its product with the response.
    pub covariance: f64,
}

impl Residual {
    /// The share of the response's sum of squares that the variable explains beyond the others.
    #[inline]
    pub fn gain(&self) -> f64 {
        self.covariance * self.covariance / self.variance
    }

    /// Its coefficient in the model that holds it and the others.
    #[inline]
    pub fn coefficient(&self) -> f64 {
        self.covariance / self.variance
    }
}

/// The unit vector that one variable adds to the span of the others, as a combination of the
/// model's variables. Adding or deleting the variable changes every residual along it alone.
#[derive(Debug, Default)]
pub(crate) struct Direction {
    pub(crate) weights: Vec<f64>,
    /// Its product with the response.
    pub(crate) response: f64,
}

/// The fit of the response on a subset of the variables. Each change costs O(k²).
///
/// ```
/// use bma_core::{CrossProducts, LeastSquares, Subset};
///
/// let variables = CrossProducts::from_fn(2, |i, j| if i == j { 1.0 } else { 0.5 });
/// let mut fit = Subset::new(LeastSquares::new(&variables, &[0.8, 0.4]));
/// fit.push(0);
/// assert!((fit.unexplained() - 0.36).abs() < 1e-12);
/// assert!(fit.residual(1).gain() < 1e-12);
/// ```
#[derive(Debug)]
pub struct Subset<'a> {
    pub(crate) problem: LeastSquares<'a>,
    members: Vec<usize>,
    pub(crate) rows: Vec<RowRef<'a>>,
    factor: Cholesky,
    /// `L⁻¹·Xᵀy`.
    projection: Vec<f64>,
    coefficients: Vec<f64>,
    inverse_diagonal: Vec<f64>,
    unexplained: f64,
    /// The direction of the variable that was last pushed or singled out.
    pub(crate) direction: Direction,
    /// The fit before each push that can still be undone: `1 − R²`, coefficients and diagonal.
    history: Vec<f64>,
    scratch: Vec<f64>,
}

impl<'a> Subset<'a> {
    /// The fit with no variables.
    pub fn new(problem: LeastSquares<'a>) -> Self {
        Self {
            problem,
            members: Vec::new(),
            rows: Vec::new(),
            factor: Cholesky::new(),
            projection: Vec::new(),
            coefficients: Vec::new(),
            inverse_diagonal: Vec::new(),
            unexplained: 1.0,
            direction: Direction::default(),
            history: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Becomes the same fit as `source`, without allocating.
    pub fn copy_from(&mut self, source: &Self) {
        self.problem = source.problem;
        self.members.clone_from(&source.members);
        self.rows.clone_from(&source.rows);
        self.factor.clone_from(&source.factor);
        self.projection.clone_from(&source.projection);
        self.coefficients.clone_from(&source.coefficients);
        self.inverse_diagonal.clone_from(&source.inverse_diagonal);
        self.unexplained = source.unexplained;
        self.history.clear();
    }

    /// The variables, in the order in which they were pushed.
    #[inline]
    pub fn members(&self) -> &[usize] {
        &self.members
    }

    /// The factor of the members' cross-products.
    pub fn factor(&self) -> &Cholesky {
        &self.factor
    }

    /// The members' coefficients.
    #[inline]
    pub fn coefficients(&self) -> &[f64] {
        &self.coefficients
    }

    /// The residual sum of squares, `1 − R²`.
    #[inline]
    pub fn unexplained(&self) -> f64 {
        self.unexplained.max(0.0)
    }

    /// What the members leave of a variable that is not among them.
    #[inline]
    pub fn residual(&mut self, variable: usize) -> Residual {
        self.scratch.clear();
        match self.problem.private {
            Some((private, row)) if private == variable => {
                self.scratch.extend(self.members.iter().map(|&member| row.get(member)));
            }
            _ => self.scratch.extend(self.rows.iter().map(|row| row.get(variable))),
        }
        self.factor.solve_lower(&mut self.scratch);
        Residual {
            variance: self.problem.diagonal - dot(&self.scratch, &self.scratch),
            covariance: self.problem.response[variable] - dot(&self.scratch, &self.projection),
        }
    }

    /// What the other members leave of the one at this position.
    #[inline]
    pub fn member_residual(&self, position: usize) -> Residual {
        let variance = 1.0 / self.inverse_diagonal[position];
        Residual { variance, covariance: self.coefficients[position] * variance }
    }

    /// The trace of the inverse of the members' cross-products.
    pub(crate) fn inverse_trace(&self) -> f64 {
        self.inverse_diagonal.iter().sum()
    }

    /// Adds a variable. It is for the caller to keep out those under [`COLLINEAR`].
    pub fn push(&mut self, variable: usize) {
        let residual = self.residual(variable);
        // A model admitted in one order can fall just under the limit in another.
        let length = residual.variance.max(COLLINEAR * 1e-4).sqrt();
        let response = residual.covariance / length;
        self.history.push(self.unexplained);
        self.history.extend_from_slice(&self.coefficients);
        self.history.extend_from_slice(&self.inverse_diagonal);

        self.factor.append_solved(&self.scratch, length);
        self.members.push(variable);
        self.rows.push(self.problem.row(variable));
        self.projection.push(response);
        self.coefficients.push(0.0);
        self.inverse_diagonal.push(0.0);

        let weights = &mut self.direction.weights;
        weights.clear();
        weights.resize(self.members.len() - 1, 0.0);
        weights.push(1.0);
        self.factor.solve_upper(weights);
        self.direction.response = response;
        self.move_along_direction(1.0);
    }

    fn move_along_direction(&mut self, sign: f64) {
        let Direction { weights, response } = &self.direction;
        self.unexplained -= sign * response * response;
        let fit = self.coefficients.iter_mut().zip(&mut self.inverse_diagonal);
        for ((coefficient, inverse), weight) in fit.zip(weights) {
            *coefficient += sign * response * weight;
            *inverse += sign * weight * weight;
        }
    }

    /// Keeps the first `size` members. Undoing pushes costs O(k) each and leaves no rounding behind.
    pub fn truncate(&mut self, size: usize) {
        while self.members.len() > size {
            let last = self.members.len() - 1;
            if self.history.is_empty() {
                self.remove(last);
                continue;
            }
            let start = self.history.len() - (2 * last + 1);
            self.unexplained = self.history[start];
            let (coefficients, diagonal) = self.history[start + 1..].split_at(last);
            self.coefficients.pop();
            self.coefficients.copy_from_slice(coefficients);
            self.inverse_diagonal.pop();
            self.inverse_diagonal.copy_from_slice(diagonal);
            self.history.truncate(start);
            self.factor.truncate(last);
            self.members.pop();
            self.rows.pop();
            self.projection.pop();
        }
    }

    /// Changes to these members, in this order, keeping the work on a shared beginning.
    pub fn set(&mut self, members: impl IntoIterator<Item = usize>) {
        let mut size = 0;
        for variable in members {
            if self.members.get(size) != Some(&variable) {
                self.truncate(size);
                self.push(variable);
            }
            size += 1;
        }
        self.truncate(size);
    }

    /// Goes back to no variables.
    pub fn clear(&mut self) {
        self.copy_from(&Self::new(self.problem));
    }

    /// Deletes the member at this position.
    pub fn remove(&mut self, position: usize) {
        self.single_out(position);
        self.remove_singled_out(position);
    }

    pub(crate) fn single_out(&mut self, position: usize) {
        let weights = &mut self.direction.weights;
        weights.clear();
        weights.resize(self.members.len(), 0.0);
        weights[position] = 1.0;
        self.factor.solve(weights);
        let scale = 1.0 / weights[position].sqrt();
        weights.iter_mut().for_each(|weight| *weight *= scale);
        self.direction.response = self.coefficients[position] * scale;
    }

    pub(crate) fn remove_singled_out(&mut self, position: usize) {
        self.move_along_direction(-1.0);
        self.factor.delete(position);
        self.members.remove(position);
        self.rows.remove(position);
        self.coefficients.remove(position);
        self.inverse_diagonal.remove(position);
        self.history.clear();
        self.projection.clear();
        self.projection.extend(self.members.iter().map(|&member| self.problem.response[member]));
        self.factor.solve_lower(&mut self.projection);
        self.unexplained = 1.0 - dot(&self.projection, &self.projection);
    }
}
