//! What a path leads to.

use std::fmt;

use itertools::Itertools;
use num_bigint::BigInt;
use td_records::{Bit, BitRun, Bits, Value};

#[derive(Clone)]
pub enum Found<'r> {
    Value(Value<'r>),
    /// One for each item of a list, or each argument of a dag.
    Several(Vec<Found<'r>>),
    /// Some bits of a value, the least significant first, each with its position in that.
    Slice(Value<'r>, Vec<(usize, Bit<'r>)>),
}

impl<'r> Found<'r> {
    pub fn value(&self) -> Option<Value<'r>> {
        if let Found::Value(value) = self { Some(*value) } else { None }
    }

    pub fn items(&self) -> Option<Vec<Found<'r>>> {
        match self {
            Found::Value(value) => Some(value.as_list()?.iter().map(Found::Value).collect()),
            Found::Several(items) => Some(items.clone()),
            Found::Slice(..) => None,
        }
    }

    pub fn is_unset(&self) -> bool {
        match self {
            Found::Value(value) => value.is_unset() || value.as_bits().is_some_and(Bits::all_unset),
            Found::Several(_) => false,
            Found::Slice(_, bits) => bits.iter().all(|(_, bit)| *bit == Bit::Unset),
        }
    }

    /// An `int`, a `bit`, or bits that are all known, which have no sign.
    pub fn number(&self) -> Option<BigInt> {
        match self {
            Found::Value(value) => match value.as_bits() {
                None => value.to_int().map(BigInt::from),
                Some(bits) => bits.runs().try_fold(BigInt::ZERO, |sum, (at, run)| match run {
                    BitRun::Known { bits, .. } => Some(sum + (BigInt::from(bits) << at)),
                    _ => None,
                }),
            },
            Found::Several(_) => None,
            Found::Slice(_, bits) => bits.iter().rev().try_fold(BigInt::ZERO, |sum, (_, bit)| match bit {
                Bit::Known(bit) => Some(sum * 2 + u8::from(*bit)),
                _ => None,
            }),
        }
    }

    /// A number for bits that are all known, and a string without its quotes.
    pub fn cell(&self) -> String {
        let is_short = self.value().and_then(Value::as_bits).is_none_or(|bits| bits.len() <= 64);
        let plain = || self.value().map_or_else(|| self.to_string(), Value::unquoted);
        is_short.then(|| self.number()).flatten().map_or_else(plain, |number| number.to_string())
    }

    /// As `-dump-json` writes a value.
    pub fn to_json(&self) -> String {
        match self {
            Found::Value(value) => gen_dump::json::value(*value),
            Found::Several(items) => format!("[{}]", items.iter().map(Found::to_json).join(",")),
            Found::Slice(value, bits) => {
                let whole: serde_json::Value = gen_dump::json::value(*value).parse().unwrap_or_default();
                let bit = |&(position, bit): &(usize, Bit)| match bit {
                    Bit::Known(bit) => u8::from(bit).into(),
                    _ => whole[position].clone(),
                };
                bits.iter().map(bit).collect::<serde_json::Value>().to_string()
            }
        }
    }
}

impl fmt::Display for Found<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bit = |(_, bit): &(usize, Bit)| match *bit {
            Bit::Known(bit) => u8::from(bit).to_string(),
            Bit::Unset => "?".into(),
            Bit::Field { name, index } => format!("{name}{{{index}}}"),
            Bit::Unresolved(value) => value.to_string(),
        };
        match self {
            Found::Value(value) => value.fmt(f),
            Found::Several(items) => write!(f, "[{}]", items.iter().format(", ")),
            Found::Slice(_, bits) => write!(f, "{{ {} }}", bits.iter().rev().map(bit).format(", ")),
        }
    }
}
