//! Running under an MPI launcher.

#[cfg(feature = "mpi")]
mod ranks;

#[cfg(feature = "mpi")]
pub(crate) use ranks::Cluster;

/// The number of processes that a launcher started, if one started this.
fn launched() -> Option<usize> {
    let size = |name| std::env::var(name).ok()?.parse().ok();
    let slurm = || std::env::var_os("PMIX_RANK").and_then(|_| size("SLURM_STEP_NUM_TASKS"));
    size("PMI_SIZE").or_else(|| size("OMPI_COMM_WORLD_SIZE")).or_else(slurm)
}

/// Without the feature there is never a cluster.
#[cfg(not(feature = "mpi"))]
pub(crate) enum Cluster {}

#[cfg(not(feature = "mpi"))]
impl Cluster {
    pub(crate) fn join() -> crate::Result<Option<Self>> {
        let message = "this bma was built without the mpi feature, so every rank would do the whole \
                       job: rebuild it with --features mpi, or pass --no-mpi if that is intended";
        if launched().is_some_and(|size| size > 1) { Err(message.into()) } else { Ok(None) }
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
