//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use flate2::Compression;
use flate2::write::GzEncoder;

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
                    let mut draft = Draft::beside(&target)?;
                    write(&mut draft.file)?;
                    draft.file.sync_all()?;
                    fs::rename(&draft.path, &target)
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
        let mut target = path.to_owned();
        // `/dev/stdout` may lead to a file that a shell has opened, which must not be replaced.
        let mut is_descriptor = false;
        for _ in 0..MAX_SYMLINKS {
            is_descriptor |= target.starts_with("/dev/fd") || target.starts_with("/proc");
            let Ok(link) = fs::read_link(&target) else { break };
            target = target.with_file_name(link);
        }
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
        let target = std::path::absolute(target)?;
        Draft::beside(&target)?;
        Ok(Self::Replace(target))
    }
}

/// A temporary file, removed when dropped unless it has been renamed.
struct Draft {
    path: PathBuf,
    file: File,
}

impl Draft {
    fn beside(target: &Path) -> io::Result<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let draft = loop {
            let count = COUNT.fetch_add(1, Ordering::Relaxed);
            let path = target.with_file_name(format!(".bma-{}-{count}.tmp", std::process::id()));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                file => break Self { file: file?, path },
            }
        };
        if let Ok(existing) = fs::metadata(target) {
            // Some network file systems have no permissions to set.
            draft.file.set_permissions(existing.permissions()).ok();
        }
        Ok(draft)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
