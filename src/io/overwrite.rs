//! Refusing to write a result over an input, or over another result.

use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::cells::tenx;
use super::{WriteError, is_standard_stream, output};

/// What is the same for all names of one file.
#[derive(PartialEq)]
enum Identity {
    File(Handle),
    /// A file that does not exist yet, or cannot be opened.
    Place(PathBuf),
    /// A terminal, pipe or device, which holds nothing that could be lost.
    Stream(PathBuf),
}

impl Identity {
    fn of(path: &Path, standard_stream: fn() -> io::Result<Handle>) -> Self {
        let is_file = |handle: &Handle| handle.as_file().metadata().is_ok_and(|it| it.is_file());
        let stream = || Self::Stream(path.to_owned());
        if is_standard_stream(path) {
            return standard_stream().ok().filter(is_file).map_or_else(stream, Self::File);
        }
        // Opening a named pipe would wait for its other end.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return stream();
        }
        Handle::from_path(path).map_or_else(|_| Self::Place(resolved(path)), Self::File)
    }
}

/// The path without links, as far as its folders exist.
fn resolved(path: &Path) -> PathBuf {
    let target = output::links(path).last().unwrap_or_default();
    let target = std::path::absolute(&target).unwrap_or(target);
    let real = |part: &Path| Some(part.canonicalize().ok()?.join(target.strip_prefix(part).ok()?));
    target.ancestors().find_map(real).unwrap_or_else(|| target.clone())
}

/// Fails if an output is one of the inputs, or another output, under any name or link. Call it
/// before any work. `-` is standard output or input, and 10x data or a checkpoint's folder count with
/// all their files.
///
/// ```
/// let data = "examples/data/timeseries.tsv";
/// assert!(bma::io::check_outputs(["network.tsv"], [data]).is_ok());
/// assert!(bma::io::check_outputs([format!("./{data}")], [data]).is_err());
/// ```
pub fn check_outputs(
    outputs: impl IntoIterator<Item = impl AsRef<Path>>,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<(), WriteError> {
    let mut taken = Vec::new();
    for input in inputs {
        let input = input.as_ref();
        let parts = tenx::is_named_by(input).then(|| tenx::files(input).ok()).flatten();
        let logs = input.is_dir().then(|| crate::run::log_paths(input));
        for path in
            parts.into_iter().flatten().chain(logs.into_iter().flatten()).chain([input.to_owned()])
        {
            let identity = Identity::of(&path, Handle::stdin);
            if !matches!(identity, Identity::Stream(_)) {
                let cause =
                    format!("it is also an input ({}): choose another name", path.display());
                taken.push((identity, cause));
            }
        }
    }
    for path in outputs {
        let (path, identity) = (path.as_ref(), Identity::of(path.as_ref(), Handle::stdout));
        if let Some((_, cause)) = taken.iter().find(|(other, _)| *other == identity) {
            return Err(WriteError { path: path.into(), cause: io::Error::other(cause.clone()) });
        }
        taken.push((identity, "two results would be written to it".into()));
    }
    Ok(())
}
