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
    let lanes = flags.as_chunks().0.iter().rev();
    lanes.fold(0, |bits, lane| {
        bits << 16 | u64::from(u8x16::from_array(*lane).to_bitmask())
    })
}

/// Like `is_ascii_alphanumeric`, without a branch.
#[inline]
pub fn is_alphanumeric(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10)
}
