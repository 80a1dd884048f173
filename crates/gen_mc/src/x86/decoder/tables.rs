//! Which instruction each opcode map, context, opcode and ModR/M byte decodes to.

use std::ops::Range;

use llvm_model::instructions::{Instructions, OpcodeId};
use rustc_hash::FxHashMap;
use td_source::{Diagnostic, Error, Result};

use super::context::{self, Context, Contexts, Tolerance};
use crate::x86::format::{AddressSize, Prefix, X86Instruction, form};

pub const MAP_COUNT: usize = 12;

/// An instruction's opcode number for each ModR/M byte; 0 for none.
pub type Decision = [u16; 256];

/// By opcode.
pub type Page = [Option<Box<Decision>>; 256];

pub struct Tables {
    /// By map, then context. `None` where no instruction is.
    pub pages: Vec<Option<Box<Page>>>,
    context_count: usize,
}

impl Tables {
    fn decision_mut(&mut self, map: usize, context: usize, opcode: usize) -> &mut Decision {
        let page = self.pages[map * self.context_count + context]
            .get_or_insert_with(|| Box::new([const { None }; 256]));
        page[opcode].get_or_insert_with(|| Box::new([0; 256]))
    }
}

pub struct Builder<'a, 'r> {
    tables: Tables,
    contexts: &'a Contexts<'a>,
    instructions: &'a Instructions<'r>,
    /// By opcode number: the index of the instruction's own context.
    homes: Vec<usize>,
    /// The indexes of the contexts that an instruction claims. The flag keeps it out of 64-bit mode.
    claims: FxHashMap<(Context, Tolerance, bool), Vec<usize>>,
}

impl<'a, 'r> Builder<'a, 'r> {
    pub fn new(contexts: &'a Contexts, instructions: &'a Instructions<'r>) -> Self {
        let context_count = contexts.names.len();
        let tables = Tables { pages: vec![None; MAP_COUNT * context_count], context_count };
        Builder {
            tables,
            contexts,
            instructions,
            homes: vec![0; instructions.all().len()],
            claims: FxHashMap::default(),
        }
    }

    pub fn finish(self) -> Tables {
        self.tables
    }

    pub fn add(&mut self, instruction: &X86Instruction) -> Result<()> {
        let (format, contexts) = (&instruction.format, self.contexts);
        let error = |problem: &str| instruction.def.error(format!("`{}` {problem}", instruction.name));
        let needs_64_bit_mode = required_mode(instruction)?;
        let (own, home) = context::of_instruction(format, needs_64_bit_mode == Some(true))
            .and_then(|own| Some((own, contexts.index(own)?)))
            .ok_or_else(|| {
                error("has no prefix, or a mix of prefixes, that the X86 decoder has tables for")
            })?;
        let id =
            u16::try_from(instruction.opcode.0).map_err(|_| error("has an opcode number above 65535"))?;
        let opcodes = opcode_bytes(format.form, format.opcode);
        if usize::from(format.map) >= MAP_COUNT || !opcodes.start.is_multiple_of(opcodes.len()) {
            return Err(
                error("has an unknown opcode map, or an opcode that leaves no room for its operand").into()
            );
        }
        self.homes[usize::from(id)] = home;

        let tolerance = Tolerance {
            prefixes: format.prefix == Prefix::Any,
            address_size: format.address_size != AddressSize::Bits64,
            any_length: format.ignores_l || format.rounds(),
            any_w: format.ignores_w,
        };
        let narrow = needs_64_bit_mode == Some(false) || format.address_size == AddressSize::Bits16;
        let claimed = self.claims.entry((own, tolerance, narrow)).or_insert_with(|| {
            let barred = if narrow { context::only_in_64_bit_mode() } else { Vec::new() };
            let reached = context::reach(own, tolerance).into_iter().filter(|its| !barred.contains(its));
            reached.filter_map(|its| contexts.index(its)).collect()
        });

        let mut conflicts = Vec::new();
        let name_of = |id: u16| self.instructions[OpcodeId(id.into())].name;
        // `xchg` of the accumulator with itself is the encoding of `nop`.
        let yields_to_nop = matches!(instruction.name, "XCHG16ar" | "XCHG32ar" | "XCHG64ar");
        for (&context, opcode) in itertools::iproduct!(claimed.iter(), opcodes) {
            let decision = self.tables.decision_mut(format.map.into(), context, opcode);
            for run in modrm_bytes(format.form) {
                if decision[run.clone()].iter().fold(0, |any, holder| any | holder) == 0 {
                    decision[run].fill(id);
                    continue;
                }
                for modrm in run {
                    let holder = decision[modrm];
                    let holder_home = self.homes[usize::from(holder)];
                    if holder != 0 && contexts.ranks[holder_home] > contexts.ranks[home]
                        || yields_to_nop && name_of(holder) == "NOOP"
                    {
                        continue;
                    } else if holder != 0 && holder_home == home && conflicts.is_empty() {
                        let place = format!(
                            "{} with opcode {opcode:#04x} and ModR/M {modrm:#04x}",
                            contexts.names[home]
                        );
                        conflicts.push(conflict(instruction, self.instructions, holder, &place));
                    }
                    decision[modrm] = id;
                }
            }
        }
        Error::if_any(conflicts)
    }
}

#[cold]
fn conflict(
    instruction: &X86Instruction,
    instructions: &Instructions,
    holder: u16,
    place: &str,
) -> Diagnostic {
    let other = instructions[OpcodeId(holder.into())].def;
    let message =
        format!("the disassembler cannot tell `{}` from `{other}`: both are {place}", instruction.name);
    instruction.def.error(message).note(other.span(), format!("`{other}` is defined here"))
}

/// Whether the instruction's predicates demand 64-bit mode, or rule it out.
fn required_mode(instruction: &X86Instruction) -> Result<Option<bool>> {
    let names = instruction.def.list("Predicates")?.iter().filter_map(|its| Some(its.as_def()?.name()));
    Ok(names.filter(|name| name.contains("Bit")).find_map(|name| {
        if name.contains("Not64Bit") || name.contains("In32Bit") {
            Some(false)
        } else {
            name.contains("In64Bit").then_some(true)
        }
    }))
}

/// A register or a condition in the opcode byte makes it a range.
fn opcode_bytes(its_form: u8, opcode: u8) -> Range<usize> {
    use form::*;
    let count = match its_form {
        ADD_REG => 8,
        ADD_CC | SRC_REG_CC | SRC_MEM_CC | ANY_REG_CC | ANY_MEM_CC | DEST_REG_CC | DEST_MEM_CC
        | DEST_MEM_4V_OP3_CC => 16,
        _ => 1,
    };
    usize::from(opcode)..usize::from(opcode) + count
}

fn modrm_bytes(its_form: u8) -> impl Iterator<Item = Range<usize>> {
    const REGISTER: usize = 0xC0;
    let extension = usize::from(its_form % 8) * 8;
    let (first, length, stride, runs) = match its_form {
        ..=form::PREFIX_BYTE => (0, 256, 0, 1),
        form::DEST_REG_CC | form::DEST_REG..=form::ANY_REG => (REGISTER, 64, 0, 1),
        form::REG_RM0 => (REGISTER, 1, 8, 8),
        form::MEM0..=form::MEM7 => (extension, 8, 64, 3),
        form::REG0..=form::BARE7 => (REGISTER + extension, 8, 0, 1),
        form::EXACT_C0.. => (REGISTER + usize::from(its_form % 64), 1, 0, 1),
        _ => (0, REGISTER, 0, 1),
    };
    (0..runs).map(move |run| first + run * stride..first + run * stride + length)
}
