//! Inferring a network: one averaged regression per target.
//!
//! [`Inference`] holds the settings and runs on the caller's rayon pool. To spread the work some
//! other way, make a [`Plan`] and give it an [`Executor`].

use bma_core::Control;
pub use bma_gauss::{Bmalr, Score};
pub use bma_search::{CoefficientPrior, Seen, Window};

pub use crate::design::{InferError, Transform};
use crate::expression::ExpressionView;
use crate::method::auto::Tuned;
pub use crate::method::auto::{Auto, Learned, Part, TimeUse};
pub use crate::method::fastbma::FastBma;
pub use crate::method::{Choices, Method, OldLog, Report, Round};
use crate::network::Network;
pub use crate::run::{Deliver, Executor, Inference, Outcome, Plan, Threads};

impl Inference {
    /// Infers the network.
    pub fn run(&self, expression: &ExpressionView<'_>) -> Result<Network, InferError> {
        Ok(self.run_with(expression, Control::new())?.0)
    }

    /// Infers the network with progress and cancellation, and says what was chosen and left out.
    pub fn run_with(
        &self,
        expression: &ExpressionView<'_>,
        control: Control<'_>,
    ) -> Result<(Network, Report), InferError> {
        self.plan(expression, control)?.run(&mut Threads, control)
    }

    /// Checks the settings against the data and prepares the regressions, without running them. The
    /// plan shares the values and borrows nothing else, so that of an [`Expression`](crate::Expression) is `'static`.
    pub fn plan<'a>(
        &self,
        expression: &ExpressionView<'a>,
        control: Control<'_>,
    ) -> Result<Plan<'a>, InferError> {
        self.check()?;
        match &self.method {
            Method::Auto(method) => Plan::new::<Tuned>(method, self, expression, control),
            Method::FastBma(method) => Plan::new::<FastBma>(method, self, expression, control),
            Method::Bmalr(method) => Plan::new::<Bmalr>(method, self, expression, control),
        }
    }
}
