//! A depth-first walk over all subsets of the variables, in double precision.

use std::ops::Range;

use pulp::Simd;

use crate::simd::Aligned;
use crate::{COLLINEAR, CrossProducts};

/// The Cholesky factorisation of an ascending sequence of variables, carried out for every later
/// variable at once, so that any of them can follow.
///
/// Each variable also carries a row of a table, on which the same elimination is performed. If the
/// table starts as the variables' products with some responses, it holds their residual products.
/// A push costs O((k + width)·later variables), and in a walk over all subsets there is on
/// average one later variable.
#[derive(Debug)]
pub struct RowStack<'a> {
    variables: &'a CrossProducts,
    /// The products with one more variable, which comes last and is never pushed.
    last: Option<&'a [f64]>,
    rows: usize,
    depth: usize,
    width: usize,
    members: Vec<usize>,
    /// For each member, the row of `L⁻¹·G`.
    factor: Vec<f64>,
    /// For each depth, the residual variances and the table.
    variances: Vec<f64>,
    tables: Aligned<f64>,
}

/// What to do on a [walk](RowStack::walk). The methods should be `#[inline(always)]`, so that they
/// are compiled for the instruction set of the caller.
pub trait Visitor {
    /// Called before `variable` is pushed. Returns whether to visit the subsets that start so.
    fn admit<S: Simd>(&mut self, simd: S, stack: &mut RowStack<'_>, variable: usize) -> bool;

    /// How many columns of the table a push onto this many members has to update.
    #[inline(always)]
    fn columns(&self, _depth: usize) -> usize {
        usize::MAX
    }

    /// Called after each push.
    fn enter<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>);

    /// Called before each pop.
    fn leave<S: Simd>(&mut self, simd: S, stack: &RowStack<'_>);
}

impl<'a> RowStack<'a> {
    /// Table rows are padded to a multiple of this, the widest vector.
    pub const LANES: usize = 8;

    /// An empty stack for up to `depth` members and a table of zeros, `width` wide, with `diagonal`
    /// in place of the unit diagonal.
    ///
    /// A `response` of length 1, given by its products with the variables, gets the row after theirs.
    pub fn new(
        variables: &'a CrossProducts,
        diagonal: f64,
        response: Option<&'a [f64]>,
        depth: usize,
        width: usize,
    ) -> Self {
        let rows = variables.size() + usize::from(response.is_some());
        let width = width.next_multiple_of(Self::LANES);
        let mut variances = vec![diagonal; (depth + 1) * rows];
        variances[variables.size()..rows].fill(1.0);
        Self {
            variables,
            last: response,
            rows,
            depth,
            width,
            members: Vec::with_capacity(depth),
            factor: vec![0.0; depth * rows],
            variances,
            tables: Aligned::filled(0.0, (depth + 1) * rows * width),
        }
    }

    /// The variables on the stack.
    #[inline(always)]
    pub fn members(&self) -> &[usize] {
        &self.members
    }

    /// The residual variances, given the members. Only those of later variables are current.
    #[inline(always)]
    pub fn variances(&self) -> &[f64] {
        &self.variances[self.members.len() * self.rows..][..self.rows]
    }

    /// The table as it stood with this many members, row after row.
    #[inline(always)]
    pub fn table(&self, depth: usize) -> &[f64] {
        &self.tables[depth * self.rows * self.width..][..self.rows * self.width]
    }

    /// A variable's row of the current table.
    #[inline(always)]
    pub fn table_row(&self, variable: usize) -> &[f64] {
        &self.tables[(self.members.len() * self.rows + variable) * self.width..][..self.width]
    }

    /// A variable's row of the current table, to fill in.
    #[inline(always)]
    pub fn table_row_mut(&mut self, variable: usize) -> &mut [f64] {
        &mut self.tables[(self.members.len() * self.rows + variable) * self.width..][..self.width]
    }

    /// The row of `L⁻¹·G` of the member at this position, after its own column, which holds the
    /// inverse of its pivot.
    #[inline(always)]
    pub fn factor_row(&self, position: usize) -> &[f64] {
        &self.factor[position * self.rows..][..self.rows]
    }

    /// No variable can follow on a full stack, so the last push need only update the response.
    #[inline(always)]
    fn first_to_update(&self, variable: usize) -> usize {
        if self.members.len() + 1 == self.depth { self.variables.size() } else { variable + 1 }
    }

    /// Extends the factor and the variances.
    #[inline(always)]
    fn push_factor_row(&mut self, variable: usize) {
        let (depth, rows, later) = (self.members.len(), self.rows, self.first_to_update(variable));
        let (earlier, row) = self.factor[..(depth + 1) * rows].split_at_mut(depth * rows);
        let (before, after) = self.variances[depth * rows..][..2 * rows].split_at_mut(rows);
        // The root and the division do not wait for each other.
        let inverse = before[variable].sqrt() * (1.0 / before[variable]);
        row[variable] = inverse;
        let (products, size) = (self.variables.row(variable), self.variables.size());
        // In a walk over all subsets most pushes have at most two later variables: too few for loops
        // along the row. The response is always done this way.
        let first_single = if size - later <= 2 { later } else { size };
        for column in first_single..rows {
            let mut entry = match self.last {
                Some(response) if column == size => response[variable],
                _ => products.get(column),
            };
            let mut rest = &*earlier;
            while let Some(other) = rest.split_off(..rows) {
                entry -= other[variable] * other[column];
            }
            row[column] = entry * inverse;
            after[column] = before[column] - row[column] * row[column];
        }
        if first_single > later {
            let row = &mut row[later..size];
            row.iter_mut().zip(products.tail(later)).for_each(|(entry, product)| *entry = product);
            for start in (0..depth).map(|position| position * rows) {
                let (own, others) = (earlier[start + variable], &earlier[start + later..]);
                row.iter_mut().zip(others).for_each(|(entry, other)| *entry -= own * other);
            }
            for ((entry, before), after) in
                row.iter_mut().zip(&before[later..]).zip(&mut after[later..])
            {
                *entry *= inverse;
                *after = before - *entry * *entry;
            }
        }
        self.members.push(variable);
    }

    /// Pushes a variable later than all members, and updates the first `columns` of the table.
    #[inline(always)]
    pub fn push<S: Simd>(&mut self, simd: S, variable: usize, columns: usize) {
        let (depth, size) = (self.members.len(), self.rows * self.width);
        let later = self.first_to_update(variable);
        self.push_factor_row(variable);
        let factor = &self.factor[depth * self.rows..][..self.rows];
        let (before, after) = self.tables[depth * size..][..2 * size].split_at_mut(size);
        let (before, after) = (S::as_simd_f64s(before).0, S::as_mut_simd_f64s(after).0);
        let width = self.width / S::F64_LANES;
        let used = columns.div_ceil(S::F64_LANES).min(width);
        let (pivot, inverse) = (&before[variable * width..][..used], -factor[variable]);
        for (row, entry) in factor.iter().enumerate().skip(later) {
            let multiple = simd.splat_f64s(entry * inverse);
            let (before, after) =
                (&before[row * width..][..used], &mut after[row * width..][..used]);
            for i in 0..used {
                after[i] = simd.mul_add_e_f64s(multiple, pivot[i], before[i]);
            }
        }
    }

    /// Pops the last member.
    #[inline(always)]
    pub fn pop(&mut self) {
        self.members.pop();
    }

    /// Visits, in lexicographic order, every extension that the stack has room for whose first new
    /// variable is in `first`. A variable that the members explain (see [`COLLINEAR`]) is passed over.
    #[inline(always)]
    pub fn walk<S: Simd>(&mut self, simd: S, first: Range<usize>, visitor: &mut impl Visitor) {
        let (base, size, mut next) = (self.members.len(), self.variables.size(), first.start);
        if base == self.depth {
            return;
        }
        loop {
            let at_base = self.members.len() == base;
            if next < if at_base { first.end } else { size } {
                if self.variances()[next] >= COLLINEAR && visitor.admit(simd, self, next) {
                    self.push(simd, next, visitor.columns(self.members.len()));
                    visitor.enter(simd, self);
                    if self.members.len() == self.depth {
                        next = size;
                    }
                }
                next += 1;
            } else if at_base {
                return;
            } else {
                visitor.leave(simd, self);
                next = self.members.pop().map_or(size, |last| last + 1);
            }
        }
    }
}

/// The number of subsets of at most `max_size` out of `variables`, the empty one included.
pub fn subset_count(variables: usize, max_size: usize) -> f64 {
    let (mut count, mut of_size) = (1.0, 1.0);
    for size in 0..max_size.min(variables) {
        of_size = of_size * (variables - size) as f64 / (size + 1) as f64;
        count += of_size;
    }
    count
}
