//! Handing units out to MPI ranks.
//!
//! Every rank reads the data and makes the same plan. A worker then asks rank 0 for units, runs them
//! on its threads, and returns their outcomes with its next request. Rank 0 works too, while its
//! main thread, the only one that calls MPI, answers requests.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bma::Control;
use bma::infer::{Deliver, Executor, InferError, Outcome, Plan, Round, Threads};
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Source};
use mpi::{Rank, Threading};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Launch, messages};
use crate::{Result, watch};

/// The plan's fingerprint, how many units to send, and the outcomes of the last ones.
type Request = (u128, usize, Vec<Outcome>);
/// `None` when all is done.
type Order = Option<(Round, Vec<usize>)>;

pub(crate) struct Cluster {
    pub(super) world: SimpleCommunicator,
    ranks_on_this_machine: usize,
    _universe: Universe,
}

/// Enough units to keep this rank's threads busy, at 16 targets a unit.
fn batch_size() -> usize {
    rayon::current_num_threads().div_ceil(2)
}

fn abort(status: i32) -> ! {
    // The launcher drops output that it has not passed on by the time of the abort.
    std::thread::sleep(Duration::from_millis(100));
    SimpleCommunicator::world().abort(status)
}

impl Cluster {
    pub(crate) fn join() -> Result<Option<Self>> {
        let Some(launch) = Launch::find() else { return Ok(None) };
        // Any thread may have to abort.
        let (universe, _) =
            mpi::initialize_with_threading(Threading::Multiple).ok_or("MPI did not start")?;
        let (world, size) = (universe.world(), universe.world().size() as usize);
        if launch != Launch::Of(size) && (launch != Launch::Unsized || size == 1) {
            let message = "MPI does not see the launcher's other processes, so each would do the whole job: \
                           use the mpiexec of the MPI that bma was built with, or srun's --mpi option; or \
                           pass --no-mpi if that is intended";
            return Err(message.into());
        }
        // A rank that unwound would wait for the others in MPI_Finalize, and they for it.
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            report(panic);
            abort(101);
        }));
        let ranks_on_this_machine = world.split_shared(0).size() as usize;
        Ok(Some(Self { world, ranks_on_this_machine, _universe: universe }))
    }

    pub(crate) fn is_leader(&self) -> bool {
        self.world.rank() == 0
    }

    pub(crate) fn ranks_on_this_machine(&self) -> usize {
        self.ranks_on_this_machine
    }

    /// Ends all ranks.
    pub(crate) fn abort(&self, error: &str) {
        watch::complain(format_args!("error on rank {}: {error}", self.world.rank()));
        abort(1)
    }

    fn send(&self, rank: Rank, message: &impl Serialize) -> std::result::Result<(), InferError> {
        messages::send(&self.world, rank, &postcard::to_allocvec(message).map_err(garbled)?);
        Ok(())
    }

    fn receive<T: DeserializeOwned>(&self, rank: Rank) -> std::result::Result<T, InferError> {
        postcard::from_bytes(&messages::receive(&self.world, rank)).map_err(garbled)
    }

    /// On rank 0, calls `lead` with an executor over all ranks. On the others, serves it.
    pub(crate) fn work(
        &self,
        plan: &Plan<'_>,
        lead: impl FnOnce(&mut dyn Executor) -> Result,
    ) -> Result {
        if !self.is_leader() {
            return Ok(watch::watched(|control| self.serve(plan, control))?);
        }
        let mut leader =
            Leader { cluster: self, fingerprint: plan.fingerprint(), idle: Vec::new() };
        lead(&mut leader)?;
        for rank in 1..self.world.size() {
            if leader.idle.iter().all(|&(idle, _)| idle != rank) {
                self.receive::<Request>(rank)?;
            }
            self.send(rank, &Order::None)?;
        }
        Ok(())
    }

    fn serve(&self, plan: &Plan<'_>, control: Control<'_>) -> std::result::Result<(), InferError> {
        let mut request: Request = (plan.fingerprint(), batch_size(), Vec::new());
        loop {
            self.send(0, &request)?;
            // A blocking receive would spin, and take a core from the ranks that have work.
            while self.world.process_at_rank(0).immediate_probe().is_none() {
                std::thread::sleep(POLL);
            }
            let Some((round, units)) = self.receive::<Order>(0)? else { return Ok(()) };
            let outcomes = Mutex::new(Vec::new());
            Threads.execute(plan, &round, &units, control, &|outcome| {
                outcomes.lock().unwrap_or_else(PoisonError::into_inner).push(outcome);
                Ok(())
            })?;
            request.2 = outcomes.into_inner().unwrap_or_else(PoisonError::into_inner);
        }
    }
}

const POLL: Duration = Duration::from_micros(300);

fn garbled(error: postcard::Error) -> InferError {
    InferError::Executor(format!("a message between ranks is garbled: {error}"))
}

struct Leader<'a> {
    cluster: &'a Cluster,
    fingerprint: u128,
    /// The workers that wait for an order, each with its batch size.
    idle: Vec<(Rank, usize)>,
}

type Queue<'a> = Mutex<&'a [usize]>;

fn take<'a>(queue: &Queue<'a>, count: usize) -> Option<&'a [usize]> {
    let mut rest = queue.lock().unwrap_or_else(PoisonError::into_inner);
    let count = count.min(rest.len());
    rest.split_off(..count).filter(|units| !units.is_empty())
}

impl Leader<'_> {
    /// Answers requests until the other ranks have nothing in hand and `done_here` is true.
    fn dispatch(
        &mut self,
        round: &Round,
        queue: &Queue<'_>,
        deliver: Deliver<'_>,
        done_here: impl Fn() -> bool,
    ) -> std::result::Result<(), InferError> {
        let mut busy = 0;
        loop {
            while let Some(&(rank, size)) = self.idle.last()
                && let Some(units) = take(queue, size)
            {
                self.cluster.send(rank, &Order::Some((round.clone(), units.to_vec())))?;
                self.idle.pop();
                busy += 1;
            }
            if let Some(status) = self.cluster.world.any_process().immediate_probe() {
                let rank = status.source_rank();
                let (fingerprint, size, outcomes): Request = self.cluster.receive(rank)?;
                if fingerprint != self.fingerprint {
                    let cause = "has other data, other settings, another version or another instruction set";
                    return Err(InferError::Executor(format!("rank {rank} {cause}")));
                }
                busy -= usize::from(!outcomes.is_empty());
                outcomes.into_iter().try_for_each(deliver)?;
                self.idle.push((rank, size));
            } else if busy == 0 && done_here() {
                return Ok(());
            } else {
                std::thread::sleep(POLL);
            }
        }
    }
}

impl Executor for Leader<'_> {
    fn execute(
        &mut self,
        plan: &Plan<'_>,
        round: &Round,
        units: &[usize],
        control: Control<'_>,
        deliver: Deliver<'_>,
    ) -> std::result::Result<(), InferError> {
        let queue = Mutex::new(units);
        // After a failure on either side, nothing more is handed out.
        let drain = |_: &InferError| _ = take(&queue, usize::MAX);
        std::thread::scope(|scope| {
            let here = scope.spawn(|| {
                let mut batches = std::iter::from_fn(|| take(&queue, batch_size()));
                batches
                    .try_for_each(|units| Threads.execute(plan, round, units, control, deliver))
                    .inspect_err(drain)
            });
            self.dispatch(round, &queue, deliver, || here.is_finished()).inspect_err(drain)?;
            here.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
