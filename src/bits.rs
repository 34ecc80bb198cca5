//! Classifies 64 bytes at a time, for the loops in which a branch on each byte is the whole cost.

pub const BLOCK: usize = 64;

/// Returns one bit for each of the first 64 bytes, from the lowest. Past the end, bytes are zero.
///
/// If `is_set` has no branch, this compiles to vector code.
#[inline]
pub fn of(bytes: &[u8], is_set: impl Fn(u8) -> bool) -> u64 {
    /// Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut padded = [0; BLOCK];
    let block = bytes.first_chunk().unwrap_or_else(|| {
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    });
    let mut flags = [0; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from(is_set(byte));
    }
    let eights = flags.as_chunks().0.iter().rev();
    eights.fold(0, |bits, eight| {
        bits << 8 | u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56
    })
}

/// Like `is_ascii_alphanumeric`, without a branch.
#[inline]
pub fn is_alphanumeric(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10)
}
