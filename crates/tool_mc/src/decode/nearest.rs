//! Why bytes are no instruction: the encodings that come nearest, and what rules each out.

use itertools::Itertools;
use llvm_model::decoder::EncodingId;
use llvm_model::encodings::{BitPattern, BitRange, WideBits};
use serde::Serialize;
use td_source::Result;

use super::{Refusal, Verdict};
use crate::machine::Machine;
use crate::plan::place_of;
use crate::tables::Stage;

const MOST_SHOWN: usize = 3;

#[derive(Serialize)]
pub struct Near<'r> {
    pub opcode: &'r str,
    /// Continues a sentence that starts with the opcode.
    pub reason: String,
    pub place: String,
}

pub struct Undecoded<'r> {
    /// The nearest first.
    pub nearest: Vec<Near<'r>>,
    /// The opcode that the bytes are if they are turned round.
    pub reversed: Option<&'r str>,
}

/// The bytes as one table reads them.
struct Reading<'s, 'a, 'r> {
    stage: &'s Stage<'a, 'r>,
    word: WideBits,
    /// The bits that there are bytes for.
    given: WideBits,
}

impl Reading<'_, '_, '_> {
    fn wrong_words(&self, pattern: &BitPattern) -> impl Iterator<Item = u64> {
        let wrong =
            |at| (self.word.word(at) ^ pattern.ones.word(at)) & pattern.known.word(at) & self.given.word(at);
        (0..pattern.width.div_ceil(64)).map(wrong)
    }
}

pub(crate) fn bit_numbers(range: BitRange) -> String {
    match range.width {
        1 => format!("Inst{{{}}}", range.low),
        width => format!("Inst{{{}...{}}}", range.low + width - 1, range.low),
    }
}

impl<'a, 'r> Machine<'a, 'r> {
    /// For bytes that do not [`decode`](Self::decode).
    pub fn explain(&self, bytes: &[u8], is_alone: bool) -> Result<Undecoded<'r>> {
        let bytes = &bytes[..bytes.len().min(self.longest())];
        let ones = vec![0xff; bytes.len()];
        let read = |stage| Reading { stage, word: stage.order.read(bytes), given: stage.order.read(&ones) };
        let readings = self.tables.stages.iter().map(read).collect_vec();
        let candidates = readings.iter().enumerate().flat_map(|(turn, reading)| {
            reading.stage.table.members.iter().map(move |&id| {
                let pattern = &self.decoder.encodings[id as usize].required;
                let (size, wrong) =
                    (pattern.width.div_ceil(8), reading.wrong_words(pattern).map(u64::count_ones));
                let is_misfit = size > bytes.len() || is_alone && size < bytes.len();
                let is_off = !self.is_enabled(id) || !reading.stage.is_open;
                let wrong: u32 = wrong.sum();
                let distance =
                    2 * wrong + 3 * u32::from(is_misfit) + u32::from(is_off) * if wrong > 0 { 3 } else { 1 };
                (distance, std::cmp::Reverse(pattern.known.word(0).count_ones()), turn, id)
            })
        });
        let (mut nearest, mut is_near) = (Vec::new(), false);
        for (distance, _, turn, id) in candidates.k_smallest(MOST_SHOWN) {
            let encoding = &self.decoder.encodings[id as usize];
            is_near |= distance <= 1;
            let reason = self.reasons(&readings[turn], id, bytes.len())?.join(", and ");
            nearest.push(Near {
                opcode: encoding.name,
                reason,
                place: place_of(self.setting.instructions[encoding.opcode].def),
            });
        }
        // Almost any word is some instruction when it is turned round, so a missing feature is the likelier cause.
        let turned = bytes.iter().rev().copied().collect_vec();
        let reversed = if is_alone { self.decode(&turned, true)? } else { None };
        Ok(Undecoded {
            nearest,
            reversed: reversed.filter(|its| its.size == bytes.len() && !is_near).map(|its| its.opcode()),
        })
    }

    fn reasons(&self, reading: &Reading, id: EncodingId, available: usize) -> Result<Vec<String>> {
        let encoding = &self.decoder.encodings[id as usize];
        let (pattern, mut reasons) = (&encoding.required, Vec::new());
        if pattern.width > 8 * available {
            reasons.push(format!("takes {} bytes", pattern.width.div_ceil(8)));
        }
        let mut wrong = WideBits::zeros(pattern.width);
        reading.wrong_words(pattern).enumerate().for_each(|(at, bits)| wrong.insert(64 * at, bits));
        // From the lowest to the highest wrong bit of each fixed field.
        let fields = pattern.known.runs(pattern.width).filter_map(|run| {
            let bits = Some(wrong.extract(run)).filter(|&bits| bits != 0)?;
            let (low, high) = (bits.trailing_zeros() as usize, bits.ilog2() as usize);
            Some(BitRange { low: run.low + low, width: high - low + 1 })
        });
        let needs = |field: BitRange| {
            let (wanted, width) = (pattern.ones.extract(field), field.width);
            format!("{} = {wanted:0width$b}", bit_numbers(field))
        };
        let mut needed = fields.map(needs).collect_vec();
        needed.reverse();
        if let Some(condition) = encoding.condition.filter(|_| !self.is_enabled(id)) {
            needed.push(self.setting.subtarget.missing(&self.decoder.conditions[condition]));
        }
        reasons.extend((!needed.is_empty()).then(|| format!("needs {}", needed.join(" and "))));
        if !reading.stage.is_open && self.is_enabled(id) {
            reasons
                .push(format!("is in the table \"{}\", which these features leave out", encoding.namespace));
        }
        if reasons.is_empty() {
            reasons.push(match self.read_operands(id, &reading.word)? {
                Verdict::Refused { why: Refusal::Operand(codec, bits), .. } => {
                    format!("cannot have {bits} in `${}`, a `{}`", codec.name, codec.operand_type)
                }
                Verdict::Refused { why: Refusal::Method(method), .. } => format!("is refused by `{method}`"),
                _ if reading.stage.is_borrowed => "is for another hardware mode".into(),
                _ => "fits, but its table ends at another instruction's refusal".into(),
            });
        }
        Ok(reasons)
    }
}
