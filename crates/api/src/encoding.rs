//! Where an instruction's fixed bits and operands lie.

use std::fmt;

use llvm_model::Models;
use serde::{Serialize, Serializer};
use td_records::{Bit, Record, Value};
use td_source::Result;

use crate::owned;

/// A number of any width, without a sign. It formats with `{:x}` and `{:#x}`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct BitString(Vec<u8>);

impl BitString {
    /// Its bytes, the least significant first, without zeros at the end.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// One bit; 0 is the least significant.
    pub fn get(&self, index: usize) -> bool {
        self.0.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1)
    }

    /// `None` if it is too large.
    pub fn to_u128(&self) -> Option<u128> {
        (self.0.len() <= 16).then(|| self.0.iter().rev().fold(0, |sum, &byte| sum << 8 | u128::from(byte)))
    }

    fn is_zero(&self) -> bool {
        self.0.is_empty()
    }
}

/// From the least significant bit up.
impl FromIterator<bool> for BitString {
    fn from_iter<I: IntoIterator<Item = bool>>(bits: I) -> Self {
        let mut bytes = Vec::new();
        for (index, _) in bits.into_iter().enumerate().filter(|(_, bit)| *bit) {
            bytes.resize(index / 8 + 1, 0);
            bytes[index / 8] |= 1 << (index % 8);
        }
        BitString(bytes)
    }
}

impl fmt::LowerHex for BitString {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (top, rest) = self.0.split_last().unwrap_or((&0, &[]));
        let digits =
            rest.iter().rev().fold(format!("{top:x}"), |digits, byte| digits + &format!("{byte:02x}"));
        f.pad_integral(true, "0x", &digits)
    }
}

impl fmt::Debug for BitString {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:#x}")
    }
}

/// As text, since a number of JSON may lose bits past 53.
impl Serialize for BitString {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{self:#x}"))
    }
}

/// Adjacent bits of an instruction that come from one operand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EncodingField {
    /// Of the field of the record, which is mostly that of an operand.
    pub name: String,
    /// The lowest bit in the instruction.
    pub position: usize,
    /// How many bits.
    pub width: usize,
    /// The lowest bit in the operand.
    pub operand_bit: usize,
}

/// A word is the instruction's if `word & mask == match`. The description does not give the word's byte order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Encoding {
    /// In bits.
    pub width: usize,
    /// The bits that a decoder tests.
    pub mask: BitString,
    /// Their values.
    pub r#match: BitString,
    /// Fixed bits that `SoftFail` excuses. They are not in `mask`.
    #[serde(skip_serializing_if = "BitString::is_zero")]
    pub soft_mask: BitString,
    /// The values that those should have.
    #[serde(skip_serializing_if = "BitString::is_zero")]
    pub soft_match: BitString,
    /// From the lowest bit up.
    pub fields: Vec<EncodingField>,
    /// The `DecoderNamespace`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub namespace: String,
    /// The `HwMode` that it is for; `None` for the default.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<String>,
}

/// `None` if the record leaves its bits blank.
pub(crate) fn read(models: &Models, def: Record, mode: Option<String>) -> Result<Option<Encoding>> {
    let (encodings, Some(inst)) = (models.encodings()?, def.get("Inst")) else { return Ok(None) };
    let (layout, bytes) = match inst.as_bits() {
        Some(bits) if !bits.all_unset() => {
            (encodings.fixed_layout(def)?, def.optional_int("Size")?.unwrap_or(0))
        }
        None if inst.as_dag().is_some() => (encodings.variable_layout(def)?, 0),
        _ => return Ok(None),
    };
    let pattern = &layout.pattern;
    let sized = usize::try_from(bytes.saturating_mul(8)).ok().filter(|&bits| bits > 0);
    let width = sized.map_or(pattern.width, |bits| bits.min(pattern.width));
    let soft_fail = def.get("SoftFail").and_then(Value::as_bits);
    let excused: BitString =
        soft_fail.into_iter().flat_map(|it| it.iter()).map(|it| it == Bit::Known(true)).collect();
    let select = |bits: &llvm_model::encodings::WideBits, is_soft| {
        (0..width).map(|at| bits.get(at) && excused.get(at) == is_soft).collect()
    };
    let field = |piece: &llvm_model::encodings::Piece| EncodingField {
        name: owned(piece.name.trim_start_matches('$')),
        position: piece.at,
        width: piece.width,
        operand_bit: piece.from,
    };
    Ok((width > 0).then(|| Encoding {
        width,
        mask: select(&pattern.known, false),
        r#match: select(&pattern.ones, false),
        soft_mask: select(&pattern.known, true),
        soft_match: select(&pattern.ones, true),
        fields: layout.pieces.iter().filter(|piece| piece.at < width).map(field).collect(),
        namespace: owned(def.string("DecoderNamespace").unwrap_or_default()),
        mode,
    }))
}
