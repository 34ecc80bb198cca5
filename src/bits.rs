//! Classifies 64 bytes at a time, for the loops in which a branch on each byte is the whole cost.

use wide::u8x16;

pub const BLOCK: usize = 64;

/// Returns one bit for each of the first 64 bytes, from the lowest. Past the end, bytes are zero.
///
/// If `is_set` has no branch, this compiles to vector code.
#[inline]
pub fn of(bytes: &[u8], is_set: impl Fn(u8) -> bool) -> u64 {
    let mut padded = [0; BLOCK];
    let block = bytes.first_chunk().unwrap_or_else(|| {
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    });
    let mut flags = [0; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = if is_set(byte) { u8::MAX } else { 0 };
    }
    gather(std::array::from_fn(|at| {
        u8x16::from_array(flags.as_chunks().0[at])
    }))
}

/// Returns the highest bit of each byte.
#[inline]
pub fn gather(lanes: [u8x16; 4]) -> u64 {
    let masks = lanes.iter().rev().map(|lane| u64::from(lane.to_bitmask()));
    masks.fold(0, |bits, mask| bits << 16 | mask)
}

/// Like `is_ascii_alphanumeric`, without a branch.
#[inline]
pub fn is_alphanumeric(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10)
}
