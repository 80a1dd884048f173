//! Bit strings of any width.

use smallvec::{SmallVec, smallvec};

/// At most 64 adjacent bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitRange {
    pub low: usize,
    pub width: usize,
}

impl BitRange {
    /// `width` ones, at bit 0.
    #[inline]
    pub fn ones(self) -> u64 {
        u64::MAX.checked_shr(64 - self.width as u32).unwrap_or(0)
    }
}

/// Reads as zero past its end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WideBits(SmallVec<[u64; 2]>);

impl WideBits {
    pub fn zeros(width: usize) -> Self {
        WideBits(smallvec![0; width.div_ceil(64)])
    }

    #[inline]
    pub fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    #[inline]
    pub fn get(&self, bit: usize) -> bool {
        self.word(bit / 64) >> (bit % 64) & 1 == 1
    }

    #[inline]
    pub fn extract(&self, range: BitRange) -> u64 {
        let pair = u128::from(self.word(range.low / 64)) | u128::from(self.word(range.low / 64 + 1)) << 64;
        (pair >> (range.low % 64)) as u64 & range.ones()
    }

    /// Sets the ones of `bits`, moved up to `low`.
    #[inline]
    pub fn insert(&mut self, low: usize, bits: u64) {
        let pair = u128::from(bits) << (low % 64);
        for (index, word) in [(low / 64, pair as u64), (low / 64 + 1, (pair >> 64) as u64)] {
            if word != 0 {
                if self.0.len() <= index {
                    self.0.resize(index + 1, 0);
                }
                self.0[index] |= word;
            }
        }
    }

    pub fn fill(&mut self, range: BitRange) {
        self.insert(range.low, range.ones());
    }

    /// Whether any bit from `low` up is set.
    pub fn any_from(&self, low: usize) -> bool {
        self.word(low / 64) >> (low % 64) != 0 || self.0.iter().skip(low / 64 + 1).any(|&word| word != 0)
    }

    #[inline]
    fn combine(&mut self, other: &Self, operation: impl Fn(u64, u64) -> u64) {
        self.0.iter_mut().enumerate().for_each(|(index, word)| *word = operation(*word, other.word(index)));
    }

    pub fn intersect(&mut self, other: &Self) {
        self.combine(other, |a, b| a & b);
    }

    /// Keeps its own number of words.
    pub fn unite(&mut self, other: &Self) {
        self.combine(other, |a, b| a | b);
    }

    pub fn without(&self, other: &Self) -> Self {
        let mut result = self.clone();
        result.combine(other, |a, b| a & !b);
        result
    }

    /// The runs of ones below `end`, lowest first. A longer run than 64 is cut into several.
    pub fn runs(&self, end: usize) -> impl Iterator<Item = BitRange> {
        let mut low = 0;
        std::iter::from_fn(move || {
            while low < end {
                let window = self.extract(BitRange { low, width: (end - low).min(64) });
                if window & 1 == 1 {
                    let run = BitRange { low, width: window.trailing_ones() as usize };
                    low += run.width;
                    return Some(run);
                }
                low += window.trailing_zeros() as usize;
            }
            None
        })
    }
}

/// The fixed bits of an encoding.
#[derive(Clone, Debug, Default)]
pub struct BitPattern {
    pub width: usize,
    pub known: WideBits,
    pub ones: WideBits,
}

impl BitPattern {
    pub fn open(width: usize) -> Self {
        BitPattern { width, known: WideBits::zeros(width), ones: WideBits::zeros(width) }
    }

    pub fn fix(&mut self, range: BitRange, value: u64) {
        self.known.fill(range);
        self.ones.insert(range.low, value);
    }

    /// The field's value, if all its bits are fixed.
    #[inline]
    pub fn value_of(&self, field: BitRange) -> Option<u64> {
        (self.known.extract(field) == field.ones()).then(|| self.ones.extract(field))
    }
}

/// Most significant first, with `.` for an open bit.
impl std::fmt::Display for BitPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let digit = |bit| if self.known.get(bit) { ['0', '1'][usize::from(self.ones.get(bit))] } else { '.' };
        f.pad(&(0..self.width).rev().map(digit).collect::<String>())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_cross_words_and_are_cut_at_64() {
        let mut bits = WideBits::zeros(200);
        [(3, 2), (60, 64), (124, 10), (190, 10)]
            .into_iter()
            .for_each(|(low, width)| bits.fill(BitRange { low, width }));
        let runs: Vec<_> = bits.runs(195).map(|run| (run.low, run.width)).collect();
        assert_eq!(runs, [(3, 2), (60, 64), (124, 10), (190, 5)]);
    }
}
