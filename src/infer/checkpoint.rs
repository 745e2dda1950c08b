//! A log of finished units, from which a run can resume.
//!
//! The file starts with a line of text, `bma checkpoint <version> <fingerprint>`. Each record is its
//! length and its XXH3 hash, as little-endian 64-bit words, and an [`Outcome`] in postcard's format.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::{InferError, Outcome, Plan};

const FORMAT: &str = "bma checkpoint 1 ";

#[derive(Debug)]
pub(super) struct Checkpoint {
    path: PathBuf,
    file: File,
    /// The end of the records that were read back or written.
    end: u64,
}

impl Checkpoint {
    pub(super) fn open(directory: &Path, fingerprint: u128) -> Result<Self, InferError> {
        let path = directory.join("units.log");
        let header = format!("{FORMAT}{fingerprint:032x}\n");
        let open = || {
            fs::create_dir_all(directory)?;
            let mut file = OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)?;
            // Some cluster file systems have no locks, which must not stop a run.
            if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
                return Err(io::Error::other("another run is using it"));
            }
            let mut found = Vec::new();
            (&file).take(header.len() as u64).read_to_end(&mut found)?;
            match header.as_bytes().strip_prefix(found.as_slice()) {
                Some(unwritten) => file.write_all(unwritten)?,
                None if found.starts_with(FORMAT.as_bytes()) => {
                    return Err(io::Error::other(
                        "it was made with other data, other settings, another version or another \
                         instruction set: use an empty directory, or delete this one",
                    ));
                }
                None => {
                    return Err(io::Error::other("it is not in a format that this version reads"));
                }
            }
            Ok(file)
        };
        match open() {
            Ok(file) => Ok(Self { path, file, end: header.len() as u64 }),
            Err(cause) => Err(InferError::Checkpoint { path, cause }),
        }
    }

    fn located<T>(&self, result: io::Result<T>) -> Result<T, InferError> {
        result.map_err(|cause| InferError::Checkpoint { path: self.path.clone(), cause })
    }

    /// The next record, if it is whole and of this round.
    pub(super) fn next_of(&mut self, round: usize) -> Result<Option<Outcome>, InferError> {
        let mut read = || -> io::Result<Option<Outcome>> {
            self.file.seek(SeekFrom::Start(self.end))?;
            let (mut head, mut body) = (Vec::new(), Vec::new());
            (&self.file).take(16).read_to_end(&mut head)?;
            let (&[length, hash], _) = head.as_chunks() else { return Ok(None) };
            (&self.file).take(u64::from_le_bytes(length)).read_to_end(&mut body)?;
            let whole = xxh3_64(&body) == u64::from_le_bytes(hash);
            let outcome = whole.then(|| postcard::from_bytes::<Outcome>(&body).ok()).flatten();
            let outcome = outcome.filter(|outcome| outcome.round == round);
            self.end += if outcome.is_some() { 16 + body.len() as u64 } else { 0 };
            Ok(outcome)
        };
        let result = read();
        self.located(result)
    }

    /// Appends a record, in place of any torn one.
    pub(super) fn record(&mut self, outcome: &Outcome) -> Result<(), InferError> {
        let mut write = || -> io::Result<()> {
            let body = postcard::to_allocvec(outcome)
                .map_err(|error| io::Error::other(error.to_string()))?;
            let head = [body.len() as u64, xxh3_64(&body)].map(u64::to_le_bytes);
            self.file.set_len(self.end)?;
            self.file.seek(SeekFrom::Start(self.end))?;
            self.file.write_all(&[head.as_flattened(), &body].concat())?;
            self.end += 16 + body.len() as u64;
            Ok(())
        };
        let result = write();
        self.located(result)
    }
}

impl Plan<'_> {
    /// A hash of the data, of the settings that can change the result, and of the library's version
    /// and instruction set. Plans with equal fingerprints give equal outcomes.
    pub fn fingerprint(&self) -> u128 {
        let (frame, mut hash) = (&self.layout.frame, Xxh3::new());
        let expression = frame.expression;
        let mut add = |bytes: postcard::Result<Vec<u8>>| hash.update(&bytes.unwrap_or_default());
        let build = (env!("CARGO_PKG_VERSION"), bma_core::internal::instruction_set());
        add(postcard::to_allocvec(&(
            build,
            self.settings,
            self.settings.priors.is_some(),
            &self.priors,
        )));
        for &gene in &frame.genes {
            let entries: Vec<(usize, f64)> = expression.column(gene).entries().collect();
            add(postcard::to_allocvec(&(&expression.genes()[gene], entries)));
        }
        let points =
            expression.time_points().into_iter().flatten().map(|point| (point.series, point.time));
        let covariates = expression.covariates().iter().map(|covariate| &covariate.values);
        let knock_outs =
            expression.knockouts().iter().map(|i| (&expression.genes()[i.gene], i.sample));
        let mut knock_outs: Vec<_> = knock_outs.collect();
        knock_outs.sort_unstable();
        let samples =
            (expression.sample_count(), points.collect::<Vec<_>>(), covariates.collect::<Vec<_>>());
        add(postcard::to_allocvec(&(samples, knock_outs)));
        hash.digest128()
    }
}
