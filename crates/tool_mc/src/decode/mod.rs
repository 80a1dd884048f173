//! From bytes to an instruction, by the trees that the generated decoder runs.

mod aliases;
mod nearest;
mod text;

use std::cmp::Reverse;
use std::ops::ControlFlow;

use llvm_model::decoder::{Branch, Choice, EncodingId, SoftFail};
use llvm_model::encodings::WideBits;
use td_source::Result;

pub use nearest::Undecoded;
pub(crate) use nearest::bit_numbers;

use crate::doubt::{Doubt, Doubts};
use crate::machine::Machine;
use crate::operands::codec::Codec;
use crate::operands::{Slot, Slots};
use crate::plan::Plan;
use crate::tables::Stage;

pub struct Decoded<'m, 'a, 'r> {
    plan: &'m Plan<'a, 'r>,
    encoding: EncodingId,
    word: WideBits,
    slots: Slots,
    doubts: Doubts<'r>,
    /// In bytes.
    pub size: usize,
    /// Whether a bit that `SoftFail` excuses is wrong.
    pub is_soft_failure: bool,
}

impl<'m, 'r> Decoded<'m, '_, 'r> {
    pub fn opcode(&self) -> &'r str {
        self.plan.instruction.name
    }

    pub fn place(&self) -> &'m str {
        &self.plan.place
    }

    /// The fields that `Inst` takes bits from, each with its value as it is encoded.
    pub fn fields(&self) -> impl Iterator<Item = (&'r str, u128)> {
        self.plan.fields.iter().map(|field| (field.name, field.value(&self.word)))
    }

    /// Whether `is_plain` holds for the opcode, the place and the fields' names. It is asked once for an encoding.
    pub(crate) fn has_plain_names(&self, is_plain: fn(&str) -> bool) -> bool {
        let names = self.plan.fields.iter().map(|field| field.name).chain([self.opcode(), self.place()]);
        *self.plan.is_plain.get_or_init(|| names.into_iter().all(is_plain))
    }

    /// Complete once the [text](Machine::write_text) is written.
    pub fn doubts(&self) -> &[Doubt<'r>] {
        &self.doubts.0
    }
}

/// Why the target's C++ does not take bits that have an encoding's pattern.
enum Refusal<'m, 'a, 'r> {
    Operand(&'m Codec<'a, 'r>, u64),
    Method(&'r str),
}

enum Verdict<'m, 'a, 'r> {
    Accepted(Decoded<'m, 'a, 'r>),
    /// It counts as a refusal, unless its table has no other answer.
    Unlikely {
        decoded: Decoded<'m, 'a, 'r>,
        is_final: bool,
    },
    /// `is_final` if the table has no other answer.
    Refused {
        why: Refusal<'m, 'a, 'r>,
        is_final: bool,
    },
}

impl<'a, 'r> Machine<'a, 'r> {
    /// The instruction that `bytes` start with. `is_alone` says that they should be that one and no more.
    pub fn decode<'m>(&'m self, bytes: &[u8], is_alone: bool) -> Result<Option<Decoded<'m, 'a, 'r>>> {
        // Each with whether it is likely.
        let mut unordered = Vec::new();
        let turns = &self.tables.by_first_byte[usize::from(bytes.first().copied().unwrap_or(0))];
        for stage in turns.iter().map(|&turn| &self.tables.stages[turn]) {
            let (word, mut found) = (stage.order.read(bytes), None);
            let is_likely = self.search(stage, &stage.table.tree, &word, bytes.len(), &mut found)?
                == ControlFlow::Break(true);
            if is_likely && (stage.is_listed || turns.len() == 1 && !self.tables.stages[0].is_listed) {
                return Ok(found);
            }
            unordered.extend(found.map(|decoded| (stage, decoded, is_likely)));
        }
        // Nothing says which table comes first. Mostly an extension's does, and then the encoding that asks for the most.
        unordered.sort_by_cached_key(|(_, decoded, is_likely)| {
            let encoding = &self.decoder.encodings[decoded.encoding as usize];
            let fixed: usize =
                encoding.required.known.runs(encoding.required.width).map(|run| run.width).sum();
            let tests = encoding.condition.map_or(0, |condition| self.decoder.conditions[condition].len());
            Reverse((is_alone && decoded.size == bytes.len(), tests > 0, fixed, *is_likely, tests))
        });
        let mut unordered = unordered.into_iter();
        Ok(unordered.next().map(|(stage, mut best, _)| {
            let rivals = unordered
                .map(|(_, other, _)| other.opcode())
                .filter(|&other| other != best.plan.instruction.name);
            best.doubts.extend(rivals.map(Doubt::Rival));
            let is_left_out = self.tables.stages[0].is_listed && !stage.is_listed;
            best.doubts.extend(is_left_out.then_some(Doubt::Table(stage.table.key.namespace)));
            best
        }))
    }

    /// Breaks once the table's answer is settled, with whether it accepts the bits. If it does not, `found` may be an
    /// unlikely instruction.
    fn search<'m>(
        &'m self,
        stage: &Stage,
        choice: &Choice,
        word: &WideBits,
        available: usize,
        found: &mut Option<Decoded<'m, 'a, 'r>>,
    ) -> Result<ControlFlow<bool>> {
        for branch in choice {
            match *branch {
                Branch::Switch { field, ref cases } => {
                    let value = word.extract(field);
                    // Mostly no smaller value is missing.
                    let direct = cases.get(value as usize).filter(|case| case.0 == value);
                    let searched = || Some(&cases[cases.binary_search_by_key(&value, |case| case.0).ok()?]);
                    if let Some((_, inner)) = direct.or_else(searched)
                        && let settled @ ControlFlow::Break(_) =
                            self.search(stage, inner, word, available, found)?
                    {
                        return Ok(settled);
                    }
                }
                Branch::Leaf { encoding: id, ref checks } => {
                    let encoding = &self.decoder.encodings[id as usize];
                    let fits = checks.iter().all(|&(field, value)| word.extract(field) == value)
                        && encoding.required.width <= 8 * available
                        && self.is_enabled(id)
                        && (!stage.is_borrowed || encoding.def.name() == encoding.name);
                    if !fits {
                        continue;
                    }
                    let is_final = match self.read_operands(id, word)? {
                        Verdict::Accepted(decoded) => {
                            *found = Some(decoded);
                            return Ok(ControlFlow::Break(true));
                        }
                        Verdict::Refused { is_final, .. } => is_final,
                        Verdict::Unlikely { decoded, is_final } => {
                            found.get_or_insert(decoded);
                            is_final
                        }
                    };
                    if is_final {
                        return Ok(ControlFlow::Break(false));
                    }
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    #[inline]
    fn read_operands<'m>(&'m self, id: EncodingId, word: &WideBits) -> Result<Verdict<'m, 'a, 'r>> {
        let (encoding, mut plan, mut doubts) =
            (&self.decoder.encodings[id as usize], self.plan(id)?, Doubts::default());
        let (method, mut may_refuse) = (plan.method.as_ref(), true);
        if let Some(method) = method {
            let Some(outcome) =
                method.outcomes.iter().find(|its| its.when.holds(&|_| Some(word.word(0) as i64)))
            else {
                return Ok(Verdict::Refused { why: Refusal::Method(method.name), is_final: method.complete });
            };
            if let Some(opcode) = outcome.opcode {
                plan = self.plan_of(opcode)?.unwrap_or(plan);
            }
            may_refuse = outcome.is_plain;
            doubts.extend((!outcome.is_plain).then_some(Doubt::Function(method.name)));
        }
        let mut slots = Slots::from_elem(Slot::Unknown, plan.instruction.operands.slot_count());
        let mut unlikely = None;
        for codec in &plan.decoders {
            let (bits, is_final) =
                (codec.extract(word), method.map_or(codec.complete, |method| method.complete));
            match codec.decode(bits, &mut slots[codec.slots.clone()]) {
                Ok(doubt) => doubts.extend(doubt),
                Err(_) if may_refuse => {
                    return Ok(Verdict::Refused { why: Refusal::Operand(codec, bits), is_final });
                }
                Err(_) => {}
            }
            if may_refuse && codec.is_unlikely(&slots[codec.slots.clone()]) {
                unlikely.get_or_insert(is_final);
            }
        }
        let is_wrong = |masks: SoftFail| {
            word.word(0) & masks.should_be_zero != 0 || !word.word(0) & masks.should_be_one != 0
        };
        let decoded = Decoded {
            plan,
            encoding: id,
            word: word.clone(),
            slots,
            doubts,
            size: encoding.required.width.div_ceil(8),
            is_soft_failure: encoding.soft_fail.is_some_and(is_wrong),
        };
        Ok(match unlikely {
            Some(is_final) => Verdict::Unlikely { decoded, is_final },
            None => Verdict::Accepted(decoded),
        })
    }
}
