//! Bit vectors as runs of constants, `?` and slices of other values.

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::ValueId;

/// Adjacent bits from one source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    /// `?`, [`Run::KNOWN`], or the unfinished value that the bits come from.
    pub source: ValueId,
    /// The known bits; or the first index into the source; or [`Run::WHOLE`].
    pub data: u32,
    pub len: u32,
}

impl Run {
    /// The source of up to 32 constant bits.
    pub const KNOWN: ValueId = ValueId::ZERO_BIT;
    /// The source is itself the bit, not a vector to index.
    pub const WHOLE: u32 = u32::MAX;

    pub const fn unset(len: u32) -> Run {
        Run { source: ValueId::UNSET, data: 0, len }
    }

    #[inline]
    pub fn known(self) -> Option<u32> {
        (self.source == Self::KNOWN).then_some(self.data)
    }

    /// `len` of these bits, from the `skip`th on.
    #[inline]
    pub fn part(self, skip: u32, len: u32) -> Run {
        let data = match self.source {
            Self::KNOWN => low_bits(u64::from(self.data) >> skip, len),
            ValueId::UNSET => 0,
            _ => self.data + skip,
        };
        Run { source: self.source, data, len }
    }
}

#[inline]
fn low_bits(bits: u64, len: u32) -> u32 {
    (bits & ((1 << len) - 1)) as u32
}

/// The runs in the words of a bit-vector node.
#[inline]
pub fn runs_of(words: &[ValueId]) -> &[Run] {
    bytemuck::cast_slice(words)
}

/// Builds a vector from its least significant bit up. Equal vectors always get equal runs.
#[derive(Default)]
pub struct RunBuilder {
    runs: SmallVec<[Run; 16]>,
    width: u32,
}

impl RunBuilder {
    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn words(&self) -> &[ValueId] {
        bytemuck::cast_slice(&self.runs)
    }

    /// The low `len` bits of `bits`, and zeros past the 64th.
    #[inline]
    pub fn push_known(&mut self, bits: u64, len: u32) {
        self.width += len;
        match self.runs.last_mut() {
            Some(last) if last.source == Run::KNOWN && last.len + len < 32 => {
                last.data |= low_bits(bits, len) << last.len;
                last.len += len;
            }
            _ => self.push_known_runs(bits, len),
        }
    }

    fn push_known_runs(&mut self, mut bits: u64, mut len: u32) {
        while len > 0 {
            if !matches!(self.runs.last(), Some(last) if last.source == Run::KNOWN && last.len < 32) {
                self.runs.push(Run { source: Run::KNOWN, data: 0, len: 0 });
            }
            if let Some(last) = self.runs.last_mut() {
                let taken = len.min(32 - last.len);
                last.data |= low_bits(bits, taken) << last.len;
                last.len += taken;
                bits >>= taken;
                len -= taken;
            }
        }
    }

    #[inline]
    pub fn push(&mut self, run: Run) {
        if let Some(bits) = run.known() {
            return self.push_known(bits.into(), run.len);
        }
        self.width += run.len;
        let continues = |last: &Run| {
            run.source == ValueId::UNSET
                || last.data != Run::WHOLE && run.data != Run::WHOLE && last.data + last.len == run.data
        };
        match self.runs.last_mut() {
            Some(last) if last.source == run.source && continues(last) => last.len += run.len,
            _ if run.len > 0 => self.runs.push(run),
            _ => {}
        }
    }

    /// The pieces of `runs` that hold the `len` bits from `start` on.
    #[inline]
    pub fn slice(runs: &[Run], start: u32, len: u32, mut visit: impl FnMut(Run)) {
        let (mut at, end) = (0, start + len);
        for run in runs {
            let (from, to) = (at.max(start), (at + run.len).min(end));
            if from < to {
                visit(run.part(from - at, to - from));
            }
            at += run.len;
            if at >= end {
                break;
            }
        }
    }
}
