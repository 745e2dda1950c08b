//! Regulons and activities as tables.

use std::io::{self, Write};

use super::write::{self, TableWriter, buffered};
use super::write_network::check_names;
use crate::regulons::{Activities, Comparison, Regulons};

impl Regulons {
    /// Writes a tab-separated row per regulator: `regulator expected_targets size targets`, the last
    /// separated by commas. If the network marks known edges, `new_targets` follows.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        let width = 4 + usize::from(self.network().marks_known());
        let header = ["regulator", "expected_targets", "size", "targets", "new_targets"];
        buffered(output, |output| {
            let mut table = TableWriter::new(output);
            table.row(&header[..width], &[])?;
            self.iter().try_for_each(|regulon| {
                let listed = |with_known: bool| {
                    let edges = regulon.edges.iter().filter(|edge| with_known || !edge.known);
                    Vec::from_iter(edges.map(|edge| edge.target)).join(",")
                };
                let expected = format!("{:.2}", regulon.expected_targets);
                let size = regulon.edges.len().to_string();
                let row =
                    [regulon.regulator.to_owned(), expected, size, listed(true), listed(false)];
                table.row(&row[..width], &[])
            })
        })
    }

    /// Writes gene sets for GSEA and its kin: a line per regulator that has targets, with its name, a
    /// description and the targets. A name with a tab or a line break is an error.
    pub fn write_gmt(&self, output: impl Write) -> io::Result<()> {
        let names = self.network().edges().flat_map(|edge| [edge.regulator, edge.target]);
        check_names(names, "gmt", |c| matches!(c, '\t' | '\n' | '\r'))?;
        buffered(output, |output| {
            let mut table = TableWriter::new(output);
            self.iter().filter(|regulon| !regulon.edges.is_empty()).try_for_each(|regulon| {
                let about = format!("expected_targets={:.1}", regulon.expected_targets);
                let targets = regulon.edges.iter().map(|edge| edge.target);
                table.quoted_row([regulon.regulator, &about].into_iter().chain(targets), &[])
            })
        })
    }
}

impl Activities {
    /// Writes a tab-separated table with a row per sample, its name first, and a column per regulator.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        let header = Vec::from_iter(
            ["sample"].into_iter().chain(self.regulators().iter().map(String::as_str)),
        );
        buffered(output, |output| {
            let mut table = TableWriter::new(output);
            table.row(&header, &[])?;
            let mut rows = self.samples().iter().zip(self.scores().row_iter());
            rows.try_for_each(|(name, row)| {
                table.row(&[name], &Vec::from_iter(row.iter().copied()))
            })
        })
    }
}

impl Comparison {
    /// Writes `group regulator activity others t p_value q_value`, tab-separated, each group's most
    /// active regulators first.
    pub fn write(&self, output: impl Write) -> io::Result<()> {
        let header = ["group", "regulator", "activity", "others", "t", "p_value", "q_value"];
        let rows = self.groups().iter().flat_map(|group| self.contrasts(group));
        let rows = rows.map(|it| {
            ([it.group, it.regulator], [it.activity, it.others, it.t, it.p_value, it.q_value])
        });
        write::table(output, &header, rows)
    }
}
