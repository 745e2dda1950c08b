//! Where results go.

use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bma::io::OutputFile;

use crate::{Result, watch};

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
    pub(crate) path: PathBuf,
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

/// Fails if one result would overwrite another.
pub(crate) fn check_distinct<'a>(mut paths: impl Iterator<Item = &'a PathBuf>) -> Result {
    let mut seen = HashSet::new();
    match paths.find(|path| !seen.insert(std::path::absolute(path).unwrap_or_else(|_| path.into())))
    {
        Some(path) => Err(format!("two results would be written to {}", path.display()).into()),
        None => Ok(()),
    }
}

/// A path that is known to be writable.
pub(crate) struct Destination(OutputFile);

impl Destination {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        Ok(Self(OutputFile::create(path)?))
    }

    pub(crate) fn write(self, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result {
        Ok(self.0.write_with(|output| content(&mut Interruptible(output)))?)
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
        if watch::is_interrupted() {
            Err(io::Error::other("interrupted"))
        } else {
            self.0.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
