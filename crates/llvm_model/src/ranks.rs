//! Numbers that compare as their keys do.

/// For each key, how many distinct keys are smaller.
pub fn ranks<K: Ord, Rank: From<u32> + Clone>(keys: impl Iterator<Item = K>) -> Vec<Rank> {
    let mut sorted: Vec<(K, usize)> = keys.zip(0..).collect();
    sorted.sort_unstable();
    let mut ranks = vec![Rank::from(0); sorted.len()];
    for (equal, rank) in sorted.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        equal.iter().for_each(|&(_, index)| ranks[index] = Rank::from(rank));
    }
    ranks
}
