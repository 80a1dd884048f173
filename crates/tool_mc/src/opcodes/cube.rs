//! Sets of bit strings that agree in some bits.

use llvm_model::encodings::BitRange;

pub const WIDEST: usize = 128;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cube {
    pub known: u128,
    /// Zero where it is not known.
    pub ones: u128,
}

pub fn mask_of(range: BitRange) -> u128 {
    u128::MAX.checked_shr((WIDEST - range.width) as u32).unwrap_or(0) << range.low
}

/// The runs of ones, the highest first.
pub fn runs(mut mask: u128) -> impl Iterator<Item = BitRange> {
    std::iter::from_fn(move || {
        let end = mask.checked_ilog2()? as usize + 1;
        let width = (mask << (WIDEST - end)).leading_ones() as usize;
        let run = BitRange { low: end - width, width };
        mask &= !mask_of(run);
        Some(run)
    })
}

/// By bit: how many of the masks have it.
pub fn counts(masks: impl Iterator<Item = u128>) -> [usize; WIDEST] {
    let mut counts = [0; WIDEST];
    for mut mask in masks {
        while mask != 0 {
            counts[mask.trailing_zeros() as usize] += 1;
            mask &= mask - 1;
        }
    }
    counts
}

impl Cube {
    pub fn meets(self, other: Cube) -> bool {
        (self.ones ^ other.ones) & self.known & other.known == 0
    }

    pub fn with(self, other: Cube) -> Cube {
        Cube { known: self.known | other.known, ones: self.ones | other.ones }
    }

    pub fn without(self, mask: u128) -> Cube {
        Cube { known: self.known & !mask, ones: self.ones & !mask }
    }

    /// Most significant first, with `.` for an open bit.
    pub fn digits(self, range: BitRange) -> String {
        let digit = |bit: usize| {
            [['.', '.'], ['0', '1']][(self.known >> bit & 1) as usize][(self.ones >> bit & 1) as usize]
        };
        (range.low..range.low + range.width).rev().map(digit).collect()
    }
}

/// The share of all bit strings that are in some cube. Counting is hard in general, so once `effort` is spent the
/// overlaps that are left count twice, and the share may be too high.
pub fn covered(cubes: &[Cube], effort: &mut usize) -> f64 {
    let sum = || cubes.iter().map(|cube| 0.5f64.powi(cube.known.count_ones() as i32)).sum::<f64>().min(1.0);
    if cubes.len() <= 1 || *effort == 0 || cubes.iter().any(|cube| cube.known == 0) {
        return sum();
    }
    *effort = effort.saturating_sub(cubes.len());
    let all = cubes.iter().fold(u128::MAX, |all, cube| all & cube.known);
    if all != 0 {
        let mut sorted = cubes.to_vec();
        sorted.sort_unstable_by_key(|cube| cube.ones & all);
        let groups = sorted.chunk_by(|a, b| a.ones & all == b.ones & all);
        let shares = groups
            .map(|group| covered(&group.iter().map(|cube| cube.without(all)).collect::<Vec<_>>(), effort));
        return shares.sum::<f64>() * 0.5f64.powi(all.count_ones() as i32);
    }
    let counts = counts(cubes.iter().map(|cube| cube.known));
    let bit = 1u128 << (0..WIDEST).max_by_key(|&bit| counts[bit]).unwrap_or(0);
    let half = |ones| {
        let inside =
            cubes.iter().filter(|cube| cube.meets(Cube { known: bit, ones })).map(|cube| cube.without(bit));
        covered(&inside.collect::<Vec<_>>(), effort) / 2.0
    };
    [0, bit].map(half).iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_share_is_that_of_counting_every_string() {
        let mut state = 1u64;
        let mut random = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            u128::from(state >> 56)
        };
        for count in 0..40 {
            let cubes: Vec<Cube> =
                (0..count % 9).map(|_| Cube { known: 0xff, ones: random() }.without(random())).collect();
            let inside =
                (0..256).filter(|&ones| cubes.iter().any(|cube| cube.meets(Cube { known: 0xff, ones })));
            assert_eq!(covered(&cubes, &mut usize::MAX.clone()) * 256.0, inside.count() as f64, "{cubes:?}");
        }
    }
}
