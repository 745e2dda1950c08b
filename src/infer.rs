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
pub use crate::method::auto::{Auto, Contribution, KnownUse, Learned, Part, TimeUse};
pub use crate::method::fastbma::FastBma;
pub use crate::method::{Choices, Method, OldLog, Report, Round};
use crate::network::Network;
pub use crate::run::{Deliver, Executor, Inference, Outcome, Plan, Threads, machine_budget};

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

    /// Infers one network from several experiments, which may differ in kind, scale and genes. Each has
    /// its own noise and baseline, and the report says what each gave. It needs the default method.
    ///
    /// ```
    /// use bma::simulate::Simulator;
    ///
    /// let series = Simulator::new(20).time_series(4, 11).run()?.expression;
    /// let knockouts = Simulator::new(20).steady_states(30).knockouts(10).run()?.expression;
    /// let (network, report) = bma::Inference::new().run_all(&[series, knockouts], bma::Control::new())?;
    /// assert!(network.edges().len() > 0 && report.choices.unwrap().experiments.len() == 2);
    /// # Ok::<(), bma::Error>(())
    /// ```
    pub fn run_all(
        &self,
        experiments: &[ExpressionView<'_>],
        control: Control<'_>,
    ) -> Result<(Network, Report), InferError> {
        self.plan_all(experiments, control)?.run(&mut Threads, control)
    }

    /// Checks the settings against the data and prepares the regressions, without running them. The
    /// plan shares the values and borrows nothing else, so that of an [`Expression`](crate::Expression) is `'static`.
    pub fn plan<'a>(
        &self,
        expression: &ExpressionView<'a>,
        control: Control<'_>,
    ) -> Result<Plan<'a>, InferError> {
        self.plan_all(std::slice::from_ref(expression), control)
    }

    /// Prepares a plan for [several experiments](Self::run_all).
    pub fn plan_all<'a>(
        &self,
        experiments: &[ExpressionView<'a>],
        control: Control<'_>,
    ) -> Result<Plan<'a>, InferError> {
        self.check()?;
        match &self.method {
            Method::Auto(method) => Plan::new::<Tuned>(method, self, experiments, control),
            Method::FastBma(method) => Plan::new::<FastBma>(method, self, experiments, control),
            Method::Bmalr(method) => Plan::new::<Bmalr>(method, self, experiments, control),
        }
    }
}
