//! What is known of the cells or of the genes, in columns that are loaded only if they are of use.

use crate::expression::DataError;
use crate::io::budget::Budget;
use crate::io::error::Result;
use crate::io::expression::raw::Field;
use crate::io::table::words::certain_role;
use crate::io::{Role, TableReader};

/// A table of facts about the cells (`obs`) or the genes (`var`), of which `index` names them.
pub(in crate::io) struct Facts<'a> {
    pub(in crate::io) kind: &'static str,
    pub(in crate::io) names: Vec<String>,
    pub(in crate::io) index: Option<String>,
    pub(in crate::io) load: &'a dyn Fn(&str, &mut Budget) -> Result<Vec<String>>,
}

impl Facts<'_> {
    /// Of the cells' facts, which may be many, it loads only those that have a role.
    pub(in crate::io) fn fields(
        &self,
        count: usize,
        options: &TableReader,
        budget: &mut Budget,
    ) -> Result<Vec<Field>> {
        let (mut fields, of_cells) = (Vec::new(), self.kind == "obs");
        for (name, stated) in self.names.iter().zip(options.stated(&self.names, false).0) {
            let found = match (Some(name) == self.index.as_ref(), of_cells) {
                (true, true) => Some(Role::SampleNames),
                (true, false) => Some(Role::GeneNames),
                (false, _) => certain_role(name, true).filter(|_| of_cells),
            };
            let mut field = Field::new(self.kind, name, stated, found);
            if field.role != Role::Unused {
                field.cells = (self.load)(name, budget)?;
                DataError::check_length(
                    format_args!("values of {name}"),
                    count,
                    field.cells.len(),
                )?;
            } else if !of_cells {
                let is_words = |cells: &Vec<String>| {
                    cells.len() == count
                        && cells.iter().any(|it| it.starts_with(char::is_alphabetic))
                };
                field.cells = (self.load)(name, budget).ok().filter(is_words).unwrap_or_default();
            }
            fields.push(field);
        }
        Ok(fields)
    }
}
