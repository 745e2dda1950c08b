//! What no command line can bring about. Each test starts itself again as two ranks.

use std::process::{Command, Output};

use mpi::traits::Communicator;

use super::{Cluster, messages};

/// Runs `work` on a rank, or launches the ranks and gives their output.
fn on_two_ranks(test: &str, work: impl FnOnce(&Cluster)) -> Option<Output> {
    if let Some(cluster) = Cluster::join().unwrap() {
        work(&cluster);
        return None;
    }
    let mut launcher = Command::new("mpiexec");
    launcher.env("MPIEXEC_TIMEOUT", "120").args(["-n", "2"]).arg(std::env::current_exe().unwrap());
    Some(launcher.args([test, "--nocapture"]).output().unwrap())
}

#[test]
fn ranks_exchange_a_message_past_two_gibibytes() {
    let output = on_two_ranks("ranks_exchange", |cluster| {
        for length in [0, 1 << 28, (1 << 31) + 5] {
            let marks = || (0..length).step_by(1 << 20).map(|at: usize| (at, (at % 251) as u8));
            if cluster.is_leader() {
                let bytes = messages::receive(&cluster.world, 1);
                assert!(bytes.len() == length && marks().all(|(at, mark)| bytes[at] == mark));
                println!("received {length}");
            } else {
                let mut bytes = vec![0; length];
                marks().for_each(|(at, mark)| bytes[at] = mark);
                messages::send(&cluster.world, 0, &bytes);
            }
        }
    });
    let Some(output) = output else { return };
    let said = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && said.contains("received 2147483653"), "{output:?}");
}

#[test]
fn a_panic_on_one_rank_aborts_the_others() {
    let output = on_two_ranks("a_panic_on_one", |cluster| match cluster.world.rank() {
        0 => drop(messages::receive(&cluster.world, 1)),
        _ => drop(std::thread::spawn(|| panic!("on purpose")).join()),
    });
    let Some(output) = output else { return };
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(101) && said.contains("MPI_Abort"), "{output:?}");
}
