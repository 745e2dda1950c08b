//! Choosing the log to resume, among those in a checkpoint's folder.
//!
//! A log's first line is `bma checkpoint 2 METHOD REVISION INSTRUCTION-SET DATA SETTINGS`, the last
//! two being hashes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::fingerprint::Identity;
use crate::design::InferError;
use crate::method::OldLog;

const MARK: &str = "bma checkpoint ";
const FORMAT: &str = "2";

impl Identity {
    pub(super) fn header(&self) -> String {
        let Self { method, revision, instruction_set, data, settings } = self;
        format!(
            "{MARK}{FORMAT} {method} {revision} {instruction_set} {data:032x} {settings:032x}\n"
        )
    }

    fn parse(fields: &str) -> Option<Self> {
        let [method, revision, instructions, data, settings] =
            *fields.split_whitespace().collect::<Vec<_>>()
        else {
            return None;
        };
        let hash = |text| u128::from_str_radix(text, 16).ok();
        let (method, instruction_set) = (method.into(), instructions.into());
        Some(Self {
            method,
            revision: revision.parse().ok()?,
            instruction_set,
            data: hash(data)?,
            settings: hash(settings)?,
        })
    }

    /// Why the log with this first line cannot be resumed although it may be of this job, or `None`
    /// if it can. It is an error if the log is another job's, or is no log.
    fn objection(&self, line: &str) -> io::Result<Option<String>> {
        let unknown = || io::Error::other("it is not a checkpoint of bma");
        let (format, fields) =
            line.strip_prefix(MARK).and_then(|rest| rest.split_once(' ')).ok_or_else(unknown)?;
        match format {
            FORMAT => {}
            "1" => return Ok(Some("it is in format 1, which only bma 0.1.0 resumes".into())),
            _ => return Ok(Some(format!("it is in format {format}, of a later release"))),
        }
        let other = Self::parse(fields).ok_or_else(unknown)?;
        let of_another_job = |what: &str| {
            Err(io::Error::other(format!(
                "it was made with {what}: use another folder for this run"
            )))
        };
        // Two revisions may name their settings differently, so only the data can be compared.
        if other.data != self.data {
            of_another_job("other data")
        } else if other.method != self.method {
            of_another_job("another method")
        } else if other.revision != self.revision {
            let Self { method, revision, .. } = self;
            Ok(Some(format!(
                "it is from revision {} of {method}, and this is revision {revision}",
                other.revision
            )))
        } else if other.settings != self.settings {
            of_another_job("other settings")
        } else if other.instruction_set != self.instruction_set {
            let (there, here) = (other.instruction_set, &self.instruction_set);
            Ok(Some(format!("it was computed with {there}, which rounds differently from {here}")))
        } else {
            Ok(None)
        }
    }
}

fn log_path(folder: &Path, number: usize) -> PathBuf {
    folder.join(if number == 1 { "units.log".into() } else { format!("units-{number}.log") })
}

/// The logs in a folder in the order of their numbers, and last the one that would be started next.
pub(crate) fn log_paths(folder: &Path) -> Vec<PathBuf> {
    let number = |entry: std::fs::DirEntry| match entry.file_name().to_str()? {
        "units.log" => Some(1),
        name => name.strip_prefix("units-")?.strip_suffix(".log")?.parse::<u32>().ok(),
    };
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut numbers: Vec<usize> =
        entries.filter_map(number).map(|number| number as usize).collect();
    numbers.sort_unstable();
    numbers.push(numbers.last().map_or(1, |last| last + 1));
    numbers.into_iter().map(|number| log_path(folder, number)).collect()
}

/// The log to write to and, if that is a new one, the old logs that could not be resumed.
pub(super) fn choose(
    folder: &Path,
    identity: &Identity,
) -> Result<(PathBuf, Vec<OldLog>), InferError> {
    let (mut paths, mut old, mut refusal) = (log_paths(folder), Vec::new(), None);
    let mut fresh = paths.pop().unwrap_or_default();
    for path in paths {
        let mut line = Vec::new();
        let read = File::open(&path)
            .and_then(|file| BufReader::new(file.take(256)).read_until(b'\n', &mut line));
        // A run that ended before it had written its first line has left no work.
        if read.is_ok() && !line.ends_with(b"\n") && identity.header().as_bytes().starts_with(&line)
        {
            fresh = path;
            continue;
        }
        match read.and_then(|_| identity.objection(&String::from_utf8_lossy(&line))) {
            Ok(None) => return Ok((path, Vec::new())),
            Ok(Some(reason)) => old.push(OldLog { path, reason }),
            Err(cause) => _ = refusal.get_or_insert(InferError::Checkpoint { path, cause }),
        }
    }
    refusal.map_or(Ok((fresh, old)), Err)
}
