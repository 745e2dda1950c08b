//! Leaving rows out by downdating, against regressing their indicators out in the space of the rows.

use bma_core::Control;
use faer::Mat;
use proptest::prelude::*;

use crate::design::algebra::orthonormal_basis;
use crate::design::{Design, Frame, Layout, Term, Variables};
use crate::simulate::Simulator;

proptest! {
    #![proptest_config(super::seeded(24))]

    #[test]
    fn with_covariates_and_shrunk_factors(
        seed: u64,
        rows in proptest::collection::btree_set(0..30_usize, 1..12),
        factors in proptest::collection::vec(0.05..1.0, 3),
    ) {
        let control = Control::new();
        let expression = Simulator::new(8).steady_states(30).seed(seed).run()?.expression
            .with_knockouts(rows.iter().map(|&row| ("G8", row)))?
            .with_covariate("dose", (0..30).map(|row| f64::from(row * row % 7)).collect())?;
        let frame = Frame::new(expression, None, None)?.into_published(None, false)?;
        let roster = crate::design::Roster::new(&[&frame], false);
        let layout = Layout::new(frame, &roster, |_, _| (0..5).map(Term::Now).collect());
        let mut variables = Variables::new(&layout, control)?;
        let basis = orthonormal_basis(variables.responses().held().unwrap().subcols(2, 3));
        let loadings = variables.responses().loadings(basis.as_ref(), control)?;
        variables.shrink((basis.clone(), loadings), factors.clone(), control)?;

        let fixed = orthonormal_basis(Mat::from_fn(30, 2, |i, j| if j == 0 { 1.0 } else { (i * i % 7) as f64 }).as_ref());
        let lost = Mat::from_fn(30, 3, |i, j| basis[(i, j)] * (1.0 - factors[j]));
        let map = Mat::<f64>::identity(30, 30) - &fixed * fixed.transpose() - lost * basis.transpose();
        let indicators = crate::design::algebra::columns_of(map.as_ref(), &Vec::from_iter(rows.iter().copied()));
        let indicators = orthonormal_basis(indicators.as_ref());
        let rest = |column: faer::ColRef<'_, f64>| {
            let rest = column - &indicators * (indicators.transpose() * column);
            &rest / rest.norm_l2()
        };
        let terms: Vec<_> = variables.candidates.held().unwrap().col_iter().map(rest).collect();
        let response = rest(variables.responses().held().unwrap().col(7));

        let design = Design::new(variables, (usize::MAX, true), control)?;
        let mut regression = design.regressions(&[7]).swap_remove(0);
        design.leave_rows_out(&mut regression);
        prop_assert_eq!(regression.samples, 29 - rows.len());
        for (i, term) in terms.iter().enumerate() {
            prop_assert!((regression.correlations[i] - term.transpose() * &response).abs() < 1e-10);
            for (j, other) in terms.iter().enumerate() {
                prop_assert!((regression.least_squares().select(&[i, j]).row(0).get(1) - term.transpose() * other).abs() < 1e-10);
            }
        }
    }
}
