//! The C++ that extracts an encoding's operands and appends them to the `MCInst`.

use cpp_writer::{CppWriter, put, w};
use gen_api::{Job, Options};
use llvm_model::encodings::{Layout, Piece};
use llvm_model::instructions::{Constraint, Instruction, Operands, SlotRef};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use td_records::{BitRun, Field, Record, Value};
use td_source::{Result, collect_all};

pub fn own_decoder(operand_type: Record<'_>) -> Option<&str> {
    operand_type.get("DecoderMethod").and_then(Value::as_str).filter(|name| !name.is_empty())
}

/// The function that decodes an operand type; empty for a plain immediate.
pub fn decoder_of(mut operand_type: Record) -> Result<String> {
    if own_decoder(operand_type).is_none() && operand_type.is_a("RegisterOperand") {
        operand_type = operand_type.def("RegClass")?;
    }
    Ok(match own_decoder(operand_type) {
        Some(name) => name.into(),
        None if operand_type.is_a("RegisterClass") => format!("Decode{operand_type}RegisterClass"),
        None if operand_type.is_a("RegClassByHwMode") => format!("Decode{operand_type}RegClassByHwMode"),
        None => String::new(),
    })
}

struct TypeDecoder {
    function: String,
    /// Whether its refusal is final.
    complete: bool,
}

/// Where one operand's value comes from.
#[derive(Clone, Default)]
struct Source<'r> {
    pieces: SmallVec<[Piece<'r>; 2]>,
    /// The bits that the encoding fixes, if it fixes any.
    constant: Option<u64>,
    /// Replaces the type's decoder, unless it is empty.
    decoder: &'r str,
}

pub struct OperandWriter<'a, 'r> {
    options: &'a Options,
    method: Field,
    indent: &'static str,
    types: FxHashMap<Record<'r>, TypeDecoder>,
}

impl<'a, 'r> OperandWriter<'a, 'r> {
    pub fn new(job: &Job<'a, 'r>) -> Self {
        let indent = if job.options.use_fn_table_in_decode_to_mcinst { "  " } else { "    " };
        OperandWriter {
            options: job.options,
            method: job.records.field("DecoderMethod"),
            indent,
            types: FxHashMap::default(),
        }
    }

    pub fn write(
        &mut self,
        out: &mut CppWriter,
        encoding: Record<'r>,
        instruction: &Instruction<'r>,
        layout: &Layout<'r>,
        variable_length: bool,
    ) -> Result<()> {
        match encoding.string(self.method)? {
            "" if variable_length => self.write_variable(out, encoding, instruction, layout),
            "" => self.write_fixed(out, encoding, &instruction.operands, layout),
            method => {
                write_call(out, self.indent, method, "insn", encoding.bit("hasCompleteDecoder")?);
                Ok(())
            }
        }
    }

    fn type_decoder(&mut self, operand_type: Record<'r>) -> Result<&TypeDecoder> {
        use std::collections::hash_map::Entry;
        Ok(match self.types.entry(operand_type) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let complete = operand_type.get("hasCompleteDecoder").and_then(Value::as_bit).unwrap_or(true);
                new.insert(TypeDecoder { function: decoder_of(operand_type)?, complete })
            }
        })
    }

    fn write_fixed(
        &mut self,
        out: &mut CppWriter,
        encoding: Record<'r>,
        operands: &Operands<'r>,
        layout: &Layout<'r>,
    ) -> Result<()> {
        let ties = tied_names(operands);
        collect_all(operands.iter().map(|operand| {
            let (name, def) = (operand.name, operand.def);
            let has_named_slots = !operand.slots[0].name.is_empty();
            if operand.is_compound() && has_named_slots != self.type_decoder(def)?.function.is_empty() {
                let problem = match has_named_slots {
                    true => "both named sub-operands and a `DecoderMethod`; drop one of the two",
                    false => {
                        "several parts; name them, as in `(type $a, $b):$name`, or give the type a \
                        `DecoderMethod`"
                    }
                };
                return Err(encoding
                    .error(format!("the operand `{def}:${name}` of `{encoding}` has {problem}"))
                    .into());
            }
            let mut write_one = |name: &'r str, def| {
                let partner = ties.iter().rev().find(|tie| tie.0 == name).map(|tie| tie.1);
                self.write_operand(out, encoding, name, def, fixed_source(encoding, layout, name, partner))
            };
            match has_named_slots {
                true => operand.slots.iter().try_for_each(|slot| write_one(slot.name, slot.def)),
                false => write_one(name, def),
            }
        }))
        .map(drop)
    }

    fn write_variable(
        &mut self,
        out: &mut CppWriter,
        encoding: Record<'r>,
        instruction: &Instruction<'r>,
        layout: &Layout<'r>,
    ) -> Result<()> {
        let operands = &instruction.operands;
        let mut partners = vec![None; operands.len()];
        for (input, operand) in operands.iter().enumerate() {
            if let Some(output) = operand.tied_to().map(|flat| operands.locate(flat).operand) {
                (partners[input], partners[output]) = (Some(output), Some(input));
            }
        }
        let mut sources = vec![Source::default(); operands.slot_count()];
        for (&piece, coders) in layout.pieces.iter().zip(&layout.coders) {
            let at = operands.resolve(instruction.def, "Inst", piece.name, true)?;
            let source = &mut sources[operands.flat(at)];
            source.pieces.push(piece);
            if !coders.decoder.is_empty() {
                source.decoder = coders.decoder;
            }
            if let Some(operand) = partners[at.operand].filter(|&other| at.slot < operands[other].slots.len())
            {
                sources[operands.flat(SlotRef { operand, ..at })].pieces.push(piece);
            }
        }
        for (flat, source) in sources.into_iter().enumerate() {
            let at = operands.locate(flat);
            self.write_operand(
                out,
                encoding,
                operands[at.operand].name,
                operands.slot(at).def,
                Some(source),
            )?;
        }
        Ok(())
    }

    fn write_operand(
        &mut self,
        out: &mut CppWriter,
        encoding: Record<'r>,
        name: &str,
        operand_type: Record<'r>,
        source: Option<Source>,
    ) -> Result<()> {
        let (options, indent) = (self.options, self.indent);
        let Some(Source { pieces, constant, decoder }) = source else {
            if options.ignore_non_decodable_operands {
                return Ok(());
            }
            let error = encoding.error(format!("no bit of `{encoding}` encodes its operand `${name}`"));
            let advice = format!(
                "put a field `{name}` into `Inst`, declare `bits<0> {name}`, or set a `DecoderMethod`"
            );
            return Err(error.note(None, advice).into());
        };
        let of_type = self.type_decoder(operand_type)?;
        let function = if decoder.is_empty() { &of_type.function } else { decoder };
        match (&pieces[..], constant) {
            ([], None) if function.is_empty() => {
                let message = format!(
                    "`${name}` of `{encoding}` has no bits, so `{operand_type}` needs a `DecoderMethod`"
                );
                return Err(encoding.error(message).into());
            }
            ([], None) => {
                put!(out, indent, "if (!Check(S, ", function, "(MI, Decoder)))\n");
                put!(out, indent, "  return MCDisassembler::Fail;\n");
                return Ok(());
            }
            ([], Some(_)) if options.ignore_fully_defined_operands => return Ok(()),
            ([piece], None | Some(0)) => write_extraction(out, indent, "=", piece),
            _ => {
                w!(out, "{indent}tmp = {:#x};\n", constant.unwrap_or(0));
                pieces.iter().for_each(|piece| write_extraction(out, indent, "|=", piece));
            }
        }
        if function.is_empty() {
            put!(out, indent, "MI.addOperand(MCOperand::createImm(tmp));\n");
        } else {
            write_call(out, indent, function, "tmp", of_type.complete);
        }
        Ok(())
    }
}

fn write_extraction(out: &mut CppWriter, indent: &str, operator: &str, piece: &Piece) {
    put!(out, indent, "tmp ", operator, " fieldFromInstruction(insn, ", piece.at, ", ", piece.width, ")");
    if piece.from != 0 {
        put!(out, " << ", piece.from);
    }
    out.push_str(";\n");
}

fn write_call(out: &mut CppWriter, indent: &str, function: &str, bits: &str, complete: bool) {
    put!(out, indent, "if (!Check(S, ", function, "(MI, ", bits, ", Address, Decoder))) { ");
    put!(out, if complete { "" } else { "DecodeComplete = false; " }, "return MCDisassembler::Fail; }\n");
}

/// The names of tied slots, both ways round.
fn tied_names<'r>(operands: &Operands<'r>) -> Vec<(&'r str, &'r str)> {
    let name_of = |flat: usize| {
        let at = operands.locate(flat);
        Some(operands.slot(at).name).filter(|name| !name.is_empty()).unwrap_or(operands[at.operand].name)
    };
    let mut ties = Vec::new();
    for (input, slot) in operands.slots().enumerate() {
        if let Constraint::Tied(output) = slot.constraint {
            let (input, output) = (name_of(input), name_of(output as usize));
            ties.extend([(input, output), (output, input)]);
        }
    }
    ties
}

/// The bits of the field with the operand's name, or its partner's. `None` if there are none.
fn fixed_source<'r>(
    encoding: Record<'r>,
    layout: &Layout<'r>,
    name: &str,
    partner: Option<&str>,
) -> Option<Source<'r>> {
    let field = encoding.get(name).or_else(|| encoding.get(partner?))?;
    let mut source = Source::default();
    if let Some(bit) = field.as_bit() {
        return Some(Source { constant: Some(bit.into()), ..source });
    }
    if let Some(bits) = field.as_bits() {
        if bits.is_empty() {
            return Some(source);
        }
        source.constant =
            bits.runs().any(|(_, run)| matches!(run, BitRun::Known { .. })).then(|| bits.known_u64());
    }
    for &piece in layout.pieces.iter().filter(|piece| piece.name == name || Some(piece.name) == partner) {
        match source.pieces.last_mut() {
            Some(last) if last.at + last.width == piece.at && last.from + last.width == piece.from => {
                last.width += piece.width;
            }
            _ => source.pieces.push(piece),
        }
    }
    (source.constant.is_some() || !source.pieces.is_empty()).then_some(source)
}
