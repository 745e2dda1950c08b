//! An assessment as text.

use std::fmt::{self, Display, Formatter};

use super::{Assessment, Calibration, Confusion, Judged, Scope};

impl Display for Assessment {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { judged, average_precision, random_precision, auroc, .. } = self;
        let (table, best) = (&self.at_threshold, &self.best_f_score);
        writeln!(f, "average precision    {average_precision:.4} (random {random_precision:.4})")?;
        writeln!(f, "AUROC                {auroc:.4} (random 0.5000)")?;
        writeln!(f, "best F-score         {:.4} at {}", best.f_score(), short(best.threshold))?;
        writeln!(f, "pairs judged         {judged}")?;
        writeln!(f, "names                {}", self.matched)?;
        writeln!(f, "reference edges      {}", judged.true_edges)?;
        writeln!(f, "without prediction   {} pairs, scored 0", judged.unpredicted)?;
        writeln!(f, "predictions ignored  {}", judged.ignored_predictions)?;
        write!(f, "\n{table}\nFisher's exact p     ")?;
        match self.fisher.p {
            p if p.is_normal() => write!(f, "{} (one-sided)", short(p))?,
            _ => write!(f, "below 1e{} (one-sided)", self.fisher.log10_p.ceil())?,
        }
        self.calibration.iter().try_for_each(|calibration| write!(f, "\n\n{calibration}"))
    }
}

impl Display for Judged {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { pairs, regulators, genes, .. } = self;
        write!(f, "{pairs} {}: ", if self.directed { "directed" } else { "undirected" })?;
        match self.scope {
            Scope::AllPairs => write!(f, "all pairs of {genes} genes")?,
            Scope::Regulators => write!(f, "{regulators} regulators × {genes} genes")?,
            Scope::ListedPairs => write!(f, "those that the reference lists as true or false")?,
        }
        write!(f, ", without self-edges")
    }
}

impl Display for Confusion {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let at = format!("at threshold {}", short(self.threshold));
        writeln!(f, "{at:<21}{:>12}{:>12}", "true", "false")?;
        writeln!(f, "{:<21}{:>12}{:>12}", "  called", self.true_positives, self.false_positives)?;
        writeln!(
            f,
            "{:<21}{:>12}{:>12}",
            "  not called", self.false_negatives, self.true_negatives
        )?;
        writeln!(f, "precision            {:.4}", self.precision())?;
        writeln!(f, "recall               {:.4}", self.recall())?;
        write!(f, "F-score              {:.4}", self.f_score())
    }
}

impl Display for Calibration {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<21}{:>12}{:>12}{:>12}", "probability", "pairs", "mean", "share true")?;
        for bin in &self.bins {
            let range = format!("  {:.2} to {:.2}", bin.from, bin.to);
            let (mean, share) = (bin.mean_probability, bin.true_share());
            writeln!(f, "{range:<21}{:>12}{mean:>12.4}{share:>12.4}", bin.pairs)?;
        }
        write!(f, "Brier score          {}", short(self.brier_score))
    }
}

/// A number of any size in a few characters.
fn short(value: f64) -> String {
    if value == 0.0 || (0.001..1e9).contains(&value.abs()) {
        ((value * 1e6).round() / 1e6).to_string()
    } else {
        format!("{value:.3e}")
    }
}
