//! Another program's data frame or annotated matrix, read where it is.

use std::fmt;
use std::sync::Arc;

use super::raw::{Field, Raw};
use super::reader::Evidence;
use super::wide::roles_by_name;
use crate::expression::{DataError, Matrix};
use crate::io::budget::Budget;
use crate::io::cells::facts::Facts;
use crate::io::error::Result;
use crate::io::table::words::{self, certain_role};
use crate::io::{Orientation, Role, Schema, TableReader};
use crate::names::first_repeat;

/// A matrix with what is known of its rows and columns, for
/// [`ExpressionReader::open_annotated`](super::ExpressionReader::open_annotated).
///
/// ```
/// use bma::io::{Annotated, Annotations, ExpressionReader};
///
/// let matrix = bma::Matrix::row_major((4, 2), [1.0, 5.0, 2.0, 4.0, 3.0, 3.5, 4.0, 1.0])?;
/// let hours = |_: &str| Ok(["0", "1", "2", "4"].map(String::from).into());
/// let cells = Annotations::new(None).with_columns(vec!["time".into()], Vec::new(), hours);
/// let genes = Annotations::new(Some(vec!["GAL4".into(), "GAL80".into()]));
/// let data = Annotated::new(matrix, cells, genes);
/// let (expression, _) = ExpressionReader::new().open_annotated(&data)?.read()?;
/// assert_eq!(expression.time_points().unwrap()[3].time, 4.0);
/// # Ok::<(), bma::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Annotated {
    matrix: Matrix<'static>,
    rows: Annotations,
    columns: Annotations,
    transposed: Option<Matrix<'static>>,
}

type Load = dyn Fn(&str) -> std::io::Result<Vec<String>> + Send + Sync;

/// The names of a matrix's rows or columns, and further columns of facts about them.
#[derive(Clone)]
pub struct Annotations {
    names: Option<Vec<String>>,
    headings: Vec<String>,
    categorical: Vec<String>,
    load: Arc<Load>,
}

impl fmt::Debug for Annotations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Annotations").field("headings", &self.headings).finish_non_exhaustive()
    }
}

impl Annotations {
    /// With no facts. Genes without names become G1, G2, …
    pub fn new(names: Option<Vec<String>>) -> Self {
        Self {
            names,
            headings: Vec::new(),
            categorical: Vec::new(),
            load: Arc::new(|_| Ok(Vec::new())),
        }
    }

    /// Sets the facts' headings, and those of them whose values are labels even if they are numbers. `load`
    /// is asked for the columns that are of use, as text that is empty where a value is missing.
    #[must_use]
    pub fn with_columns(
        self,
        headings: Vec<String>,
        categorical: Vec<String>,
        load: impl Fn(&str) -> std::io::Result<Vec<String>> + Send + Sync + 'static,
    ) -> Self {
        Self { headings, categorical, load: Arc::new(load), ..self }
    }

    /// Failing names, a table's rows go by its first column of text, if that tells them apart.
    fn named_by_first(&self, options: &TableReader) -> Result<Self> {
        let stated = options.stated(&self.headings, false).0;
        let is_free =
            |heading: &&String| stated[0].is_none() && certain_role(heading, false).is_none();
        let first = self.headings.first().filter(|_| self.names.is_none()).filter(is_free);
        Ok(match first.map(|heading| (self.load)(heading)).transpose()? {
            Some(names)
                if first_repeat(&names).is_none() || words::heads_names(&self.headings[0]) =>
            {
                Self { names: Some(names), headings: self.headings[1..].to_vec(), ..self.clone() }
            }
            _ => self.clone(),
        })
    }

    fn fields(
        &self,
        kind: &'static str,
        count: usize,
        options: &TableReader,
    ) -> Result<Vec<Field>> {
        let index = self.names.as_ref().map(|_| format!("{kind}_names"));
        let load = |heading: &str, _: &mut Budget| match &self.names {
            Some(names) if Some(heading) == index.as_deref() => Ok(names.clone()),
            _ => Ok((self.load)(heading)?),
        };
        let names = index.iter().chain(&self.headings).cloned().collect();
        let mut fields = Facts { kind, names, index: index.clone(), load: &load }.fields(
            count,
            options,
            &mut Budget::new(None),
        )?;
        for field in fields.iter_mut().filter(|field| field.role == Role::Covariate) {
            field.role =
                if self.categorical.contains(&field.name) { Role::Category } else { field.role };
        }
        Ok(fields)
    }
}

impl Annotated {
    /// Takes a matrix with a row per sample and a column per gene.
    pub fn new(matrix: Matrix<'static>, mut samples: Annotations, mut genes: Annotations) -> Self {
        // As in a file, whose columns have no order.
        samples.headings.sort_unstable();
        genes.headings.sort_unstable();
        Self { matrix, rows: samples, columns: genes, transposed: None }
    }

    /// Takes the numbers of a data frame both ways round, with its index and its columns of text, and the
    /// numbers' headings. The rows are samples unless the reader is told otherwise or finds its genes among
    /// them. A column such as `time` is no gene.
    pub fn table(
        [matrix, transposed]: [Matrix<'static>; 2],
        rows: Annotations,
        headings: Option<Vec<String>>,
    ) -> Self {
        Self { matrix, rows, columns: Annotations::new(headings), transposed: Some(transposed) }
    }

    pub(super) fn raw(&self, evidence: &Evidence<'_>) -> Result<Raw> {
        let options = &evidence.reader.table;
        let Some(transposed) = &self.transposed else {
            return viewed(&self.matrix, [&self.rows, &self.columns], options);
        };
        let rows = self.rows.named_by_first(options)?;
        let [in_rows, in_columns] = [&rows, &self.columns]
            .map(|side| evidence.genes_among(side.names.as_deref().unwrap_or_default()));
        let says_genes = rows.headings.len() < self.rows.headings.len()
            && words::GENE.has(&self.rows.headings[0])
            && !words::NAME.has(&self.rows.headings[0]);
        let is_turned = options
            .orientation
            .map_or(in_rows > 2 * in_columns || says_genes && in_columns == 0, |it| {
                it == Orientation::GenesInRows
            });
        let (matrix, samples, genes) = if is_turned {
            (transposed, &self.columns, &rows)
        } else {
            (&self.matrix, &rows, &self.columns)
        };
        let mut raw = viewed(matrix, [samples, genes], options)?;
        raw.schema.settings.orientation =
            Some(if is_turned { Orientation::GenesInRows } else { Orientation::GenesInColumns });
        let Some(names) = &genes.names else { return Ok(raw) };
        let (stated, mut kept) = (options.stated(names, false).0, Vec::new());
        for (line, role) in roles_by_name(names, &stated, evidence).into_iter().enumerate() {
            let field = Field::new("column", &names[line], stated[line], Some(role));
            if field.role == Role::Gene {
                kept.push(line);
            } else {
                let text =
                    |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
                raw.samples
                    .push(field.with_cells(matrix.column(line).into_iter().map(text).collect()));
            }
        }
        raw.genes.iter_mut().for_each(|field| field.pick(&kept));
        raw.viewed = Some((matrix.clone(), kept));
        Ok(raw)
    }
}

fn viewed(
    matrix: &Matrix<'static>,
    [samples, genes]: [&Annotations; 2],
    options: &TableReader,
) -> Result<Raw> {
    let (rows, columns) = matrix.shape();
    for (what, side, count) in [("sample names", samples, rows), ("gene names", genes, columns)] {
        side.names
            .iter()
            .try_for_each(|names| DataError::check_length(what, count, names.len()))?;
    }
    let mut raw =
        Raw::new(Schema { format: "matrix in memory", ..Schema::default() }, Vec::new(), rows);
    raw.viewed = Some((matrix.clone(), (0..columns).collect()));
    (raw.samples, raw.genes) =
        (samples.fields("obs", rows, options)?, genes.fields("var", columns, options)?);
    Ok(raw)
}
