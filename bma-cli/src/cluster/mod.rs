//! Running under an MPI launcher.

mod launch;
#[cfg(feature = "mpi")]
mod messages;
#[cfg(feature = "mpi")]
mod ranks;
#[cfg(all(test, feature = "mpi"))]
mod tests;

use launch::Launch;
#[cfg(feature = "mpi")]
pub(crate) use ranks::Cluster;

/// Without the feature there is never a cluster.
#[cfg(not(feature = "mpi"))]
pub(crate) enum Cluster {}

#[cfg(not(feature = "mpi"))]
impl Cluster {
    pub(crate) fn join() -> crate::Result<Option<Self>> {
        let message = "this bma was built without the mpi feature, so every rank would do the whole \
                       job: rebuild it with --features mpi, or pass --no-mpi if that is intended";
        if Launch::find().is_some_and(|launch| launch != Launch::Of(1)) {
            Err(message.into())
        } else {
            Ok(None)
        }
    }

    pub(crate) fn is_leader(&self) -> bool {
        match *self {}
    }

    pub(crate) fn ranks_on_this_machine(&self) -> usize {
        match *self {}
    }

    pub(crate) fn abort(&self, _: &str) {
        match *self {}
    }

    pub(crate) fn work(
        &self,
        _: &bma::infer::Plan<'_>,
        _: impl FnOnce(&mut dyn bma::infer::Executor) -> crate::Result,
    ) -> crate::Result {
        match *self {}
    }
}
