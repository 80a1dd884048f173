//! A handle to a bit vector.

use crate::store::{Run, ValueId, runs_of};
use crate::value::value_handle;
use crate::{Kind, Records, Value};

#[derive(Clone, Copy)]
pub struct Bits<'r> {
    pub(crate) records: &'r Records,
    pub(crate) id: ValueId,
}

value_handle!(Bits);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bit<'r> {
    Known(bool),
    Unset,
    /// A bit of a field that has no value there, such as an operand. A `bit` field has index 0.
    Field {
        name: &'r str,
        index: usize,
    },
    /// A bit of an expression that did not resolve.
    Unresolved(Value<'r>),
}

/// Adjacent bits of one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitRun<'r> {
    /// At most 32 bits.
    Known {
        bits: u32,
        len: usize,
    },
    Unset {
        len: usize,
    },
    /// Bits `first..first + len` of a field.
    Field {
        name: &'r str,
        first: usize,
        len: usize,
    },
    Unresolved {
        source: Value<'r>,
        len: usize,
    },
}

impl<'r> BitRun<'r> {
    pub fn width(self) -> usize {
        let (Self::Known { len, .. }
        | Self::Unset { len }
        | Self::Field { len, .. }
        | Self::Unresolved { len, .. }) = self;
        len
    }

    pub fn bit(self, index: usize) -> Bit<'r> {
        match self {
            Self::Known { bits, .. } => Bit::Known(bits >> index & 1 == 1),
            Self::Unset { .. } => Bit::Unset,
            Self::Field { name, first, .. } => Bit::Field { name, index: first + index },
            Self::Unresolved { source, .. } => Bit::Unresolved(source),
        }
    }
}

impl<'r> Bits<'r> {
    pub fn len(self) -> usize {
        let store = &self.records.store;
        store.types.width(store.nodes.node(self.id).ty).unwrap_or(0) as usize
    }

    pub fn is_empty(self) -> bool {
        self.words().is_empty()
    }

    /// Each run with the index of its first bit, least significant first. This is the fast way to read.
    pub fn runs(self) -> impl Iterator<Item = (usize, BitRun<'r>)> + Clone {
        runs_of(self.words()).iter().scan(0, move |next, run| {
            let (at, len, source) = (*next, run.len as usize, self.records.value(run.source));
            *next += len;
            let first = if run.data == Run::WHOLE { 0 } else { run.data as usize };
            Some(match source.kind() {
                Kind::Bit(_) => (at, BitRun::Known { bits: run.data, len }),
                Kind::Unset => (at, BitRun::Unset { len }),
                Kind::Var(name) => (at, BitRun::Field { name, first, len }),
                _ => (at, BitRun::Unresolved { source, len }),
            })
        })
    }

    /// Least significant first.
    pub fn iter(self) -> impl Iterator<Item = Bit<'r>> + Clone {
        self.runs().flat_map(|(_, run)| (0..run.width()).map(move |index| run.bit(index)))
    }

    pub fn get(self, index: usize) -> Option<Bit<'r>> {
        self.runs().find(|(at, run)| index < at + run.width()).map(|(at, run)| run.bit(index - at))
    }

    /// The value, if every bit is known.
    pub fn to_u64(self) -> Option<u64> {
        self.to_value().to_int().map(|value| value as u64)
    }

    /// The low 64 bits, with zero for each that is not known.
    pub fn known_u64(self) -> u64 {
        self.runs().fold(0, |sum, (at, run)| match run {
            BitRun::Known { bits, .. } if at < 64 => sum | u64::from(bits) << at,
            _ => sum,
        })
    }

    /// Whether some bit is `?`.
    pub fn any_unset(self) -> bool {
        runs_of(self.words()).iter().any(|run| run.source == ValueId::UNSET)
    }

    /// Whether no bit is anything but `?`.
    pub fn all_unset(self) -> bool {
        runs_of(self.words()).iter().all(|run| run.source == ValueId::UNSET)
    }
}
