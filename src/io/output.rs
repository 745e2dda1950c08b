//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::NamedTempFile;

const MAX_SYMLINKS: usize = 40;

/// Why a file could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", if super::is_standard_stream(path) { "to standard output".into() } else { path.to_string_lossy() })]
#[non_exhaustive]
pub struct WriteError {
    /// The path as it was given.
    pub path: PathBuf,
    /// The cause.
    pub cause: io::Error,
}

/// A place to write a result, checked before the work starts.
///
/// A regular file is written under a temporary name and then renamed, so an earlier file stays
/// until the new one is complete, and keeps its permissions. A symbolic link is followed. A device
/// or pipe is written directly, and `-` is standard output. A name ending in `.gz` is compressed.
///
/// ```no_run
/// use bma::io::{Format, OutputFile};
///
/// let file = OutputFile::create("edges.tsv.gz")?; // fails now, not hours later
/// # let network = bma::Network::default();
/// file.write_with(|output| network.write(output, Format::Tsv))?;
/// # Ok::<(), bma::io::WriteError>(())
/// ```
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    destination: Destination,
}

#[derive(Debug)]
enum Destination {
    StandardOutput,
    Stream(File),
    /// A regular file, links resolved.
    Replace(PathBuf),
}

impl OutputFile {
    /// Checks that the path can be written. Nothing is left on disk until [`Self::write_with`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self, WriteError> {
        let path = path.as_ref().to_owned();
        match Destination::open(&path) {
            Ok(destination) => Ok(Self { path, destination }),
            Err(cause) => Err(WriteError { path, cause }),
        }
    }

    /// As [`Self::write_with`] for a table that has this separator, which becomes a comma if the
    /// name ends in `.csv`.
    pub fn write_table(
        self,
        delimiter: u8,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        if delimiter == b',' || super::extension(&self.path).as_deref() != Some("csv") {
            return self.write_with(content);
        }
        self.write_with(|output| {
            content(&mut super::write::Commas { output, delimiter, field: Vec::new() })
        })
    }

    /// Writes the content, through a buffer. If the reader of a pipe has gone, as `head` does,
    /// that is success.
    pub fn write_with(
        self,
        content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), WriteError> {
        let compress = self.path.extension().is_some_and(|end| end.eq_ignore_ascii_case("gz"));
        let write = |output: &mut dyn Write| {
            if !compress {
                return super::write::buffered(output, |output| content(output));
            }
            let mut encoder = GzEncoder::new(output, Compression::new(3));
            super::write::buffered(&mut encoder, |output| content(output))?;
            encoder.finish()?.flush()
        };
        let result = match self.destination {
            Destination::StandardOutput => write(&mut io::stdout().lock()),
            Destination::Stream(mut file) => write(&mut file),
            Destination::Replace(target) => {
                let replace = || {
                    let mut draft = draft_beside(&target)?;
                    write(draft.as_file_mut())?;
                    draft.as_file().sync_all()?;
                    draft.persist(&target).map(drop).map_err(io::Error::from)
                };
                return replace().map_err(|cause| WriteError { path: self.path, cause });
            }
        };
        match result {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(WriteError { path: self.path, cause })
            }
            _ => Ok(()),
        }
    }
}

impl Destination {
    fn open(path: &Path) -> io::Result<Self> {
        if super::is_standard_stream(path) {
            return Ok(Self::StandardOutput);
        }
        // `/dev/stdout` may lead to a file that a shell has opened, which must not be replaced.
        let is_descriptor =
            links(path).any(|link| link.starts_with("/dev/fd") || link.starts_with("/proc"));
        // Opening also refuses a folder or a read-only file, which renaming would not.
        match File::options().append(true).open(path) {
            Ok(file) if is_descriptor || !file.metadata()?.is_file() => {
                return Ok(Self::Stream(file));
            }
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(error)
                if path.file_name().is_none()
                    || path.to_string_lossy().ends_with(std::path::is_separator) =>
            {
                return Err(error);
            }
            _ => {}
        }
        let target = std::path::absolute(links(path).last().unwrap_or_default())?;
        draft_beside(&target)?;
        Ok(Self::Replace(target))
    }
}

/// The path, and each path that symbolic links lead on to.
pub(super) fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |path: &PathBuf| Some(path.with_file_name(fs::read_link(path).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_SYMLINKS)
}

/// A temporary file with the permissions that `target` has, or would get as a new file.
fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    let draft =
        tempfile::Builder::new().prefix(".bma-").make_in(folder, |path| File::create_new(path))?;
    if let Ok(existing) = fs::metadata(target) {
        // Some network file systems have no permissions to set.
        draft.as_file().set_permissions(existing.permissions()).ok();
    }
    Ok(draft)
}
