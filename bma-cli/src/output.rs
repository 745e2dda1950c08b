//! Where results go.

use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use bma::Network;
use bma::io::{Format, OutputFile};
use clap::{ArgMatches, Id};

use crate::{Result, host, signals};

/// The extensions that people give a table which would not be in that format.
pub(crate) const NOT_TEXT: [&str; 6] = ["xlsx", "xls", "h5ad", "parquet", "png", "svg"];

#[derive(clap::Args)]
pub(crate) struct Output {
    /// The file to write, whole or not at all; compressed if it ends in .gz
    #[arg(
        short = 'o',
        long = "output",
        value_name = "FILE",
        default_value = "-",
        hide_default_value = true
    )]
    pub(crate) path: OutputPath,
}

impl Output {
    pub(crate) fn open(&self) -> Result<Destination> {
        Destination::open(&self.path)
    }

    /// Fails if the name promises one of these formats, which the file would not be in.
    pub(crate) fn refuse(&self, extensions: &[&str], remedy: &str) -> Result {
        let given = self.path.extension().unwrap_or_default();
        match extensions.iter().find(|extension| given.eq_ignore_ascii_case(extension)) {
            Some(extension) => Err(format!("cannot write .{extension} files: {remedy}").into()),
            None => Ok(()),
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct NetworkOutput {
    #[command(flatten)]
    output: Output,
    /// tsv, csv, json, graphml, sif, dream, beeline or pyscenic [default: by the extension, else tsv]
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
}

impl NetworkOutput {
    pub(crate) fn open(&self) -> Result<Destination> {
        if self.format.is_none() {
            self.output.refuse(&NOT_TEXT, "see --format")?;
            self.output.refuse(&["gml", "gmt"], "see --format")?;
        }
        self.output.open()
    }

    pub(crate) fn write(&self, destination: Destination, network: &Network) -> Result {
        let format = self.format.unwrap_or_else(|| Format::from_path(&*self.output.path));
        let content = |output: &mut dyn Write| network.write(output, format);
        match format {
            Format::Dream | Format::Beeline | Format::Pyscenic => {
                destination.write_table(b'\t', content)
            }
            _ => destination.write(content),
        }
    }
}

/// An option that names a file to write. Every option of type `PathBuf` names an input.
#[derive(Clone)]
pub(crate) struct OutputPath(PathBuf);

impl From<OsString> for OutputPath {
    fn from(path: OsString) -> Self {
        Self(path.into())
    }
}

impl Deref for OutputPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

/// Fails if a result would replace an input or another result. It finds the paths by their types,
/// so that no command or option can be forgotten.
pub(crate) fn protect_inputs(options: &ArgMatches) -> Result {
    fn all<'a, T: Clone + Send + Sync + 'static>(options: &'a ArgMatches, id: &str) -> Vec<&'a T> {
        options.try_get_many(id).ok().flatten().into_iter().flatten().collect()
    }
    let writes_no_network = all::<bool>(options, "learn_only") == [&true];
    let ids = options.ids().map(Id::as_str).filter(|&id| !(id == "path" && writes_no_network));
    let outputs = ids.flat_map(|id| all::<OutputPath>(options, id)).map(|path| &path.0);
    let inputs = options.ids().flat_map(|id| all::<PathBuf>(options, id.as_str()));
    Ok(bma::io::check_outputs(outputs, inputs)?)
}

/// A path that is known to be writable. It is none for standard output under a host.
pub(crate) struct Destination(Option<OutputFile>);

impl Destination {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let is_wanted = path != Path::new("-") || host::current().is_none();
        Ok(Self(is_wanted.then(|| OutputFile::create(path)).transpose()?))
    }

    pub(crate) fn write(self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
        let Some(file) = self.0 else { return Ok(()) };
        Ok(file.write_with(|output| content(&mut Interruptible(output)))?)
    }

    /// Writes a table with this separator, or with commas if the name ends in `.csv`.
    pub(crate) fn write_table(
        self,
        delimiter: u8,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result {
        let Some(file) = self.0 else { return Ok(()) };
        Ok(file.write_table(delimiter, |output| content(&mut Interruptible(output)))?)
    }

    pub(crate) fn write_json(self, value: &impl serde::Serialize) -> Result {
        self.write(|output| {
            serde_json::to_writer_pretty(&mut *output, value)?;
            writeln!(output)
        })
    }
}

/// Fails after Ctrl-C, so that the unfinished file is removed.
struct Interruptible<'a>(&'a mut dyn Write);

impl Write for Interruptible<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if signals::is_interrupted() {
            Err(io::Error::other("interrupted"))
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
