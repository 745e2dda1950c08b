//! Running the regressions of one unit.

use bma_core::{Control, CrossProducts, LeastSquares, log_odds};
use bma_gauss::{Bmalr, Parents, Target};
use bma_search::{Posterior, Problem};
use rayon::prelude::*;

use super::executor::Solved;
use super::{InferError, Method, Outcome, Plan, Round, check_cancelled};
use crate::design::{Design, GROUP, Response, Variables};

/// One target's regression.
pub(super) struct Regression<'a> {
    pub(super) gene: usize,
    shared: &'a Design,
    /// A design of its own, if it leaves rows out.
    own: Option<Design>,
    pub(super) response: Response,
    /// The prior of each candidate that is kept.
    pub(super) log_odds: Vec<f64>,
    /// The candidates kept with their cross-products and products, if they are not all.
    cut: Option<(Vec<usize>, CrossProducts, Vec<f64>)>,
}

impl Regression<'_> {
    pub(super) fn design(&self) -> &Design {
        self.own.as_ref().unwrap_or(self.shared)
    }

    pub(super) fn least_squares(&self) -> LeastSquares<'_> {
        match &self.cut {
            Some((_, variables, products)) => LeastSquares::new(variables, products),
            None => self.design().least_squares(&self.response),
        }
    }

    fn keep(&mut self, kept: Vec<usize>) {
        let products = kept.iter().map(|&candidate| self.response.products[candidate]).collect();
        self.log_odds = kept.iter().map(|&candidate| self.log_odds[candidate]).collect();
        let variables = self.least_squares().select(&kept);
        self.cut = Some((kept, variables, products));
    }

    fn candidate(&self, index: usize) -> usize {
        self.cut.as_ref().map_or(index, |cut| cut.0[index])
    }
}

impl Plan<'_> {
    /// Runs one unit of a round, its targets in parallel on the current rayon pool.
    pub fn run_unit(
        &self,
        round: &Round,
        unit: usize,
        control: Control<'_>,
    ) -> Result<Outcome, InferError> {
        check_cancelled(control)?;
        let control = control.silent();
        if round.priors.len() != self.layout.regulators.len() {
            return Err(InferError::Executor("the round belongs to another plan".into()));
        }
        let mut genes = self.targets_of(round.last);
        genes.retain(|gene| gene / GROUP == unit);
        let prior: Vec<f64> =
            round.priors.iter().map(|&probability| log_odds(probability)).collect();
        let regressions = genes.par_iter().zip(self.design.responses(&genes)).with_max_len(1);
        let prepare = |(&gene, response)| self.regression(gene, response, &prior, control);
        let solve = |regression: Result<Regression<'_>, InferError>| {
            let regression = regression?;
            let solved = self.solve(&regression, round, control);
            solved.map_err(|error| error.at(self.layout.frame.name(regression.gene)))
        };
        let shares_walk = self.settings.top_candidates.is_none()
            && self.knock_outs.is_none()
            && !self.layout.private_past;
        let solved: Vec<Result<Solved, InferError>> = match &self.settings.method {
            Method::Bmalr(bmalr) if shares_walk => {
                let all: Vec<Regression<'_>> =
                    regressions.map(prepare).collect::<Result<_, _>>()?;
                match self.bmalr(bmalr, &all, &self.design.candidates, control) {
                    Ok(solved) => solved.into_iter().map(Ok).collect(),
                    // One at a time, the error can name its target.
                    Err(_) => all.into_iter().map(Ok).map(solve).collect(),
                }
            }
            _ => regressions.map(prepare).map(solve).collect(),
        };
        let mut outcome = Outcome {
            round: round.index,
            unit,
            targets: solved.into_iter().collect::<Result<_, _>>()?,
            sums: Vec::new(),
        };
        if !round.last {
            let mut by_gene = vec![0.0; self.layout.frame.genes.len()];
            for target in outcome.targets.drain(..) {
                let others = target.edges.iter().filter(|edge| edge.0 as usize != target.gene);
                others.for_each(|&(regulator, probability, ..)| {
                    by_gene[regulator as usize] += probability
                });
            }
            outcome.sums =
                self.layout.regulators.iter().map(|&gene| by_gene[gene] as f32).collect();
        }
        Ok(outcome)
    }

    fn regression(
        &self,
        gene: usize,
        response: Response,
        regulator_priors: &[f64],
        control: Control<'_>,
    ) -> Result<Regression<'_>, InferError> {
        let own = self.design_without_knock_outs(gene, control)?;
        let response = own.as_ref().and_then(|own| own.responses(&[0]).pop()).unwrap_or(response);
        let mut regression = Regression {
            gene,
            shared: &self.design,
            own,
            response,
            log_odds: Vec::new(),
            cut: None,
        };
        regression.log_odds = self.prior_log_odds(&regression, regulator_priors);
        if let Some(count) = self.settings.top_candidates {
            regression.keep(self.top_candidates(&regression, count));
        }
        Ok(regression)
    }

    fn design_without_knock_outs(
        &self,
        gene: usize,
        control: Control<'_>,
    ) -> Result<Option<Design>, InferError> {
        let Some((rows, all)) =
            self.knock_outs.as_ref().and_then(|(rows, all)| Some((rows.get(&gene)?, all)))
        else {
            return Ok(None);
        };
        let per_gene = self.layout.columns_per_gene();
        let columns: Vec<usize> = (gene * per_gene..(gene + 1) * per_gene).collect();
        let (mut candidates, mut response) =
            (all.candidates.clone(), all.responses().select(&columns));
        let samples = all.samples.saturating_sub(rows.len());
        if samples < 4 {
            // Too little is left to say anything: treat the gene as constant.
            response.lengths.fill(0.0);
        } else {
            candidates.drop_rows(rows, control)?;
            response.drop_rows(rows, control)?;
        }
        let variables =
            Variables { candidates, responses: Some(response), samples: samples.max(4) };
        Design::new(
            variables,
            &self.layout,
            self.spare_bytes / rayon::current_num_threads(),
            control,
        )
        .map(Some)
    }

    fn prior_log_odds(&self, regression: &Regression<'_>, regulator_priors: &[f64]) -> Vec<f64> {
        let (layout, gene) = (&self.layout, regression.gene);
        let mut all = regulator_priors.to_vec();
        let hidden =
            self.tuning.as_ref().map_or(f64::NEG_INFINITY, |tuning| tuning.hidden_input_log_odds);
        all.resize(layout.candidate_count(), hidden);
        let as_regulator = layout
            .candidate_of(gene)
            .map(|own| std::mem::replace(&mut all[own], f64::NEG_INFINITY));
        let own_past = layout.own_past(gene);
        if let Some(own_past) = own_past {
            let default = || as_regulator.unwrap_or_else(|| log_odds(self.default_prior()));
            all[own_past] = if self.tuning.is_some() { f64::INFINITY } else { default() };
        }
        if !self.settings.rank_only {
            for (candidate, given) in self.priors.of(gene, layout) {
                let shift = self
                    .tuning
                    .as_ref()
                    .map_or(0.0, |tuning| tuning.hub_shift(candidate, regulator_priors));
                all[candidate] = given + shift;
            }
        }
        for (candidate, log_odds) in all.iter_mut().enumerate() {
            let response = &regression.response;
            if response.length == 0.0
                || regression.design().candidate_length(response, candidate) == 0.0
            {
                *log_odds = f64::NEG_INFINITY;
            }
        }
        all
    }

    /// The best regulators, and every candidate that is forced or is not a regulator.
    fn top_candidates(&self, regression: &Regression<'_>, count: usize) -> Vec<usize> {
        let Regression { gene, log_odds: prior, response, .. } = regression;
        let default = log_odds(self.default_prior());
        let mut given: Vec<f64> =
            self.priors.regulators.iter().map(|given| given.unwrap_or(default)).collect();
        given.resize(prior.len(), default);
        self.priors
            .of(*gene, &self.layout)
            .for_each(|(candidate, log_odds)| given[candidate] = log_odds);
        let competes = |&candidate: &usize| {
            candidate < self.layout.regulators.len()
                && Some(candidate) != self.layout.own_past(*gene)
        };
        let allowed = (0..prior.len()).filter(|&candidate| prior[candidate] > f64::NEG_INFINITY);
        let merit = |candidate: usize| (given[candidate], response.products[candidate].abs());
        let mut merits: Vec<(f64, f64)> = allowed.clone().filter(competes).map(merit).collect();
        let by_merit =
            |a: &(f64, f64), b: &(f64, f64)| b.0.total_cmp(&a.0).then(b.1.total_cmp(&a.1));
        let cut =
            (merits.len() > count).then(|| *merits.select_nth_unstable_by(count - 1, by_merit).1);
        let stays = |candidate: &usize| {
            !competes(candidate)
                || prior[*candidate] == f64::INFINITY
                || cut.is_none_or(|(prior, correlation)| {
                    merit(*candidate) >= (prior, correlation - 1e-12)
                })
        };
        allowed.filter(stays).collect()
    }

    fn solve(
        &self,
        regression: &Regression<'_>,
        round: &Round,
        control: Control<'_>,
    ) -> Result<Solved, InferError> {
        let least_squares = regression.least_squares();
        let posterior: Posterior = match (&self.settings.method, &self.tuning) {
            (Method::Bmalr(bmalr), _) => {
                let all: Vec<usize> = (0..least_squares.size()).collect();
                let selected =
                    least_squares.shared_variables().is_none().then(|| least_squares.select(&all));
                let variables = selected.as_ref().or(least_squares.shared_variables());
                let variables = variables.unwrap_or(&self.design.candidates);
                let solved =
                    self.bmalr(bmalr, std::slice::from_ref(regression), variables, control)?;
                return Ok(solved.into_iter().next().unwrap_or_default());
            }
            (Method::FastBma(fastbma), _) => {
                let samples = regression.design().samples as f64;
                fastbma
                    .search()
                    .run(&Problem::new(least_squares, samples, &regression.log_odds)?, control)?
            }
            (Method::Auto(_), tuning) => {
                let tuning = tuning.as_ref().expect("a plan for this method has its tuning");
                tuning.solve(self, regression, round, control)?
            }
        };
        let estimates =
            [posterior.inclusion_probabilities(), posterior.log_odds(), posterior.means()];
        let diagnostics = posterior.diagnostics();
        Ok(Solved {
            g: diagnostics.g,
            narrowed: diagnostics.narrowed,
            timed_out: diagnostics.timed_out,
            false_skip_rate: diagnostics.false_skip_rate,
            ..self.edges(regression, estimates, round.last)
        })
    }

    fn bmalr(
        &self,
        bmalr: &Bmalr,
        regressions: &[Regression<'_>],
        variables: &CrossProducts,
        control: Control<'_>,
    ) -> Result<Vec<Solved>, InferError> {
        let targets = regressions.iter().map(|regression| Target {
            correlations: regression.least_squares().response(),
            prior_log_odds: &regression.log_odds,
        });
        let samples =
            regressions.first().map_or(self.design.samples, |first| first.design().samples);
        let all =
            bmalr.for_samples(samples).run(variables, &targets.collect::<Vec<_>>(), control)?;
        let edges = |(regression, parents): (_, &Parents)| {
            self.edges(
                regression,
                [&parents.probabilities, &parents.log_odds, &parents.effects],
                true,
            )
        };
        Ok(regressions.iter().zip(&all).map(edges).collect())
    }

    /// The edges worth keeping, from each candidate's probability, log-odds and standardised effect.
    fn edges(
        &self,
        regression: &Regression<'_>,
        [probabilities, log_odds, effects]: [&[f64]; 3],
        last: bool,
    ) -> Solved {
        let Regression { gene, response, .. } = regression;
        let cut_later =
            !last || self.tuning.as_ref().is_some_and(|tuning| tuning.needs_all_targets(true));
        let least = if cut_later { 0.0 } else { self.settings.min_probability };
        let own_past = self.layout.own_past(*gene);
        let likely = probabilities.iter().enumerate().filter(|(_, p)| **p > 0.0 && **p >= least);
        let edges = likely.filter_map(|(index, &probability)| {
            let candidate = regression.candidate(index);
            let regulator = match Some(candidate) == own_past {
                true => self.settings.self_edges.then_some(*gene)?,
                false => *self.layout.regulators.get(candidate)?,
            };
            let unit = response.length / regression.design().candidate_length(response, candidate);
            Some((regulator as u32, probability, log_odds[index], effects[index] * unit))
        });
        Solved { gene: *gene, edges: edges.collect(), ..Solved::default() }
    }
}
