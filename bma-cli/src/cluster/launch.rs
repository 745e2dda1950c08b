//! Telling from the environment whether a launcher started several of this process.

/// What a launcher says about the processes that it started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Launch {
    Of(usize),
    /// Only MPI itself can tell how many. If it says one, the launcher may be a stranger to it.
    Unsized,
}

impl Launch {
    pub(super) fn find() -> Option<Self> {
        let variable = |name| std::env::var(name).ok();
        let number = |name| variable(name)?.parse::<usize>().ok();
        if let Some(size) = number("PMI_SIZE").or_else(|| number("OMPI_COMM_WORLD_SIZE")) {
            return Some(Self::Of(size));
        }
        if variable("PMI_PORT").is_some() {
            return Some(Self::Unsized);
        }
        // Only srun sets this. A batch script has SLURM_NTASKS, but runs once.
        match number("SLURM_STEP_NUM_TASKS") {
            Some(tasks) => (tasks > 1).then_some(Self::Of(tasks)),
            None => number("PMIX_RANK").map(|_| Self::Unsized),
        }
    }
}
