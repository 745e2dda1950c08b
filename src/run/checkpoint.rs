//! A log of finished units, from which a run can resume.
//!
//! After a line of text that identifies the job, each record is its length and its XXH3 hash, as
//! little-endian 64-bit words, and an [`Outcome`] in postcard's format.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use xxhash_rust::xxh3::xxh3_64;

use super::fingerprint::Identity;
use super::{Outcome, log_choice};
use crate::design::InferError;
use crate::method::OldLog;

/// Waiting for the disk after every unit would slow a run of quick ones.
const SYNC_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct Checkpoint {
    path: PathBuf,
    file: File,
    /// The end of the records that were read back or written.
    end: u64,
    synced: Instant,
    pub(super) old_logs: Vec<OldLog>,
}

impl Checkpoint {
    pub(super) fn open(folder: &Path, identity: &Identity) -> Result<Self, InferError> {
        let ((path, old_logs), header) = (log_choice::choose(folder, identity)?, identity.header());
        let open = || {
            fs::create_dir_all(folder)?;
            let mut file = OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)?;
            let in_use = || io::Error::other("another run is using it");
            // Some cluster file systems have no locks, which must not stop a run.
            if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
                return Err(in_use());
            }
            let mut found = Vec::new();
            (&file).take(header.len() as u64).read_to_end(&mut found)?;
            file.write_all(header.as_bytes().strip_prefix(found.as_slice()).ok_or_else(in_use)?)?;
            file.sync_all()?;
            // The names of the log and of its folder must last too. Not every system can sync those.
            for folder in std::path::absolute(folder)?.ancestors().take(2) {
                File::open(folder).and_then(|folder| folder.sync_all()).ok();
            }
            Ok(file)
        };
        match open() {
            Ok(file) => {
                Ok(Self { path, file, end: header.len() as u64, synced: Instant::now(), old_logs })
            }
            Err(cause) => Err(InferError::Checkpoint { path, cause }),
        }
    }

    /// Waits until all records are on the disk.
    pub(super) fn sync(&mut self) -> Result<(), InferError> {
        self.synced = Instant::now();
        self.located(self.file.sync_data())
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
        self.located(result)?;
        if self.synced.elapsed() < SYNC_INTERVAL { Ok(()) } else { self.sync() }
    }
}
