//! The memory budget.

use bma_core::CrossProducts;

use super::Inference;
use crate::design::{GROUP, InferError, Layout};
use crate::method::{Demand, JobSize};
use crate::network::Link;

/// A job this small fits any machine, so the system need not be asked.
pub(crate) const SURELY_FREE: usize = 64 << 20;

/// The default memory budget in bytes: three quarters of what the machine or the cgroup allows.
/// Processes that share a machine should each be given their part of it.
pub fn machine_budget() -> usize {
    let Ok(mut system) = sysinfo::System::new() else { return usize::MAX };
    system.refresh_memory();
    // A batch scheduler limits the process's own cgroup, and a container limits the root cgroup.
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        let (this, nothing) =
            (sysinfo::ProcessesToUpdate::Some(&[pid]), sysinfo::ProcessRefreshKind::nothing());
        system.refresh_processes_specifics(this, false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    let cgroup = own.or_else(|| system.cgroup_limits()).map(|limits| limits.total_memory);
    let known =
        [Some(system.total_memory()), cgroup].into_iter().flatten().filter(|&bytes| bytes > 0);
    known.min().map_or(usize::MAX, |bytes| usize::try_from(bytes / 4 * 3).unwrap_or(usize::MAX))
}

/// The bytes that are left for storing each view's cross-products.
pub(super) fn spare_bytes(
    settings: &Inference,
    layouts: &[Layout<'_>],
    size: JobSize,
    demands: &[Demand],
) -> Result<usize, InferError> {
    let threads = rayon::current_num_threads();
    // Probabilities that sum to a few leave few above a cut.
    let likely = if demands[0].few_edges { 0 } else { (0.3 / settings.min_probability) as usize };
    let mut needed = size.targets * size.candidates.min(likely.max(16)) * size_of::<Link>();
    let (mut wanted, mut last) = (0usize, None);
    for (layout, demand) in layouts.iter().zip(demands) {
        let (terms, frame) = (layout.terms.len(), &layout.frame);
        // An experiment's views share the data, unless they have means of their own.
        let has_data =
            frame.averaged > 0 || last.replace(frame.experiment) != Some(frame.experiment);
        needed += if has_data { frame.expression.bytes() } else { 0 }
            + layout.least_bytes()
            + threads * (96 * GROUP + 256) * terms
            + demand.bytes;
        // A knocked-out target has cross-products of its own.
        let copies = if frame.expression.knockouts().is_empty() { 1 } else { 1 + threads };
        let rows = copies * terms + frame.genes.len() * layout.columns_per_target();
        wanted = wanted.saturating_add(2 * rows * CrossProducts::row_bytes(terms));
    }
    let small = needed.saturating_add(wanted) <= SURELY_FREE;
    let budget = settings
        .memory_budget
        .unwrap_or_else(|| if small { SURELY_FREE } else { machine_budget() });
    let spare = budget.checked_sub(needed).ok_or(InferError::Memory { needed, budget })?;
    // The allocator wastes some.
    Ok((spare - spare / 16) / layouts.len())
}
