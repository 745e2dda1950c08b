//! The memory budget.

use super::InferError;
use crate::Expression;
use crate::expression::Column;

/// A job this small fits any machine, so the system need not be asked.
const SURELY_FREE: usize = 64 << 20;

fn machine_budget() -> usize {
    let Ok(mut system) = sysinfo::System::new() else { return usize::MAX };
    system.refresh_memory();
    // A batch scheduler limits the process's own cgroup, and a container the root of all that it sees.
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

pub(super) fn data_bytes(expression: &Expression) -> usize {
    let bytes = |gene| match expression.column(gene) {
        Column::Dense(values) => 8 * values.len(),
        Column::Sparse { values, .. } => 12 * values.len(),
    };
    (0..expression.genes().len()).map(bytes).sum()
}

/// The bytes that are left for storing cross-products, of which all would take `wanted`.
pub(super) fn spare_bytes(
    budget: Option<usize>,
    needed: usize,
    wanted: usize,
) -> Result<usize, InferError> {
    let small = needed.saturating_add(wanted) <= SURELY_FREE;
    let budget = budget.unwrap_or_else(|| if small { SURELY_FREE } else { machine_budget() });
    let spare = budget.checked_sub(needed).ok_or(InferError::Memory { needed, budget })?;
    // The allocator wastes some.
    Ok(spare - spare / 16)
}
