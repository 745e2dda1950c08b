//! Messages of any length. MPI counts a message's bytes in 31 bits.

use mpi::Rank;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, Source};

/// A message goes in pieces of this many bytes, and ends with a shorter one.
const PIECE: usize = 1 << 28;

pub(super) fn send(world: &SimpleCommunicator, rank: Rank, bytes: &[u8]) {
    let (whole, last) = bytes.split_at(bytes.len() - bytes.len() % PIECE);
    for piece in whole.chunks(PIECE).chain([last]) {
        world.process_at_rank(rank).send(piece);
    }
}

pub(super) fn receive(world: &SimpleCommunicator, rank: Rank) -> Vec<u8> {
    let mut bytes = Vec::new();
    loop {
        let piece = world.process_at_rank(rank).receive_vec::<u8>().0;
        bytes.extend_from_slice(&piece);
        if piece.len() < PIECE {
            return bytes;
        }
    }
}
