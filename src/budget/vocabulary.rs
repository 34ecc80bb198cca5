//! The ranks of o200k's tokens, in a perfect hash table that is used straight from the binary.
//!
//! `o200k.bin` is derived from the `o200k_base` encoding of OpenAI's tiktoken (MIT licence). It
//! holds no text: a 16-bit seed for each bucket, then for each slot a rank and a check of the hash.
//! `cargo test --lib rebuild_the_table -- --ignored` writes it.

use xxhash_rust::xxh3::xxh3_64;

/// The length of the longest token, in bytes.
pub const LONGEST: usize = 128;

const BUCKETS: usize = 1 << 16;
const SLOTS: usize = 204_800;
const SLOT_BYTES: usize = 5;
const CHECK_BITS: u32 = 22;
const CHECK_MASK: u64 = (1 << CHECK_BITS) - 1;

static TABLE: &[u8; BUCKETS * 2 + SLOTS * SLOT_BYTES] = include_bytes!("o200k.bin");

/// Returns a token's rank. About one in four million other strings is mistaken for a token.
#[inline]
pub fn rank(bytes: &[u8]) -> Option<u32> {
    let hash = xxh3_64(bytes);
    let (seeds, slots) = TABLE.split_at(BUCKETS * 2);
    let seed = u16::from_le_bytes(seeds.as_chunks().0[bucket(hash)]);
    let mut entry = [0; 8];
    entry[..SLOT_BYTES].copy_from_slice(&slots.as_chunks::<SLOT_BYTES>().0[slot(hash, seed)]);
    let entry = u64::from_le_bytes(entry);
    (entry & CHECK_MASK == check(hash)).then_some((entry >> CHECK_BITS) as u32)
}

fn bucket(hash: u64) -> usize {
    (hash >> 48) as usize
}

fn slot(hash: u64, seed: u16) -> usize {
    let mixed = (hash ^ u64::from(seed)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (((mixed >> 32) * SLOTS as u64) >> 32) as usize
}

fn check(hash: u64) -> u64 {
    hash >> 24 & CHECK_MASK
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKENS: u32 = 199_998;

    #[test]
    #[ignore = "writes o200k.bin"]
    fn rebuild_the_table() {
        let encoding = tiktoken_rs::o200k_base().unwrap();
        let mut buckets = vec![Vec::new(); BUCKETS];
        for rank in 0..TOKENS {
            let hash = xxh3_64(&encoding.decode_bytes(&[rank]).unwrap());
            buckets[bucket(hash)].push((hash, rank));
        }
        // The fullest buckets are the hardest to place, so they go first.
        let mut order: Vec<usize> = (0..BUCKETS).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(buckets[index].len()));

        let mut seeds = vec![0; BUCKETS];
        let mut slots = vec![u64::MAX; SLOTS];
        for index in order {
            let tokens = &buckets[index];
            let fits = |seed: &u16| {
                let mut taken = std::collections::BTreeSet::new();
                let mut places = tokens.iter().map(|&(hash, _)| slot(hash, *seed));
                places.all(|place| slots[place] == u64::MAX && taken.insert(place))
            };
            seeds[index] = (0..=u16::MAX).find(fits).expect("some seed fits");
            for &(hash, rank) in tokens {
                slots[slot(hash, seeds[index])] = u64::from(rank) << CHECK_BITS | check(hash);
            }
        }
        let seeds = seeds.into_iter().flat_map(u16::to_le_bytes);
        let slots = slots
            .into_iter()
            .flat_map(|entry| entry.to_le_bytes().into_iter().take(SLOT_BYTES));
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/budget/o200k.bin");
        std::fs::write(path, seeds.chain(slots).collect::<Vec<u8>>()).unwrap();
    }
}
