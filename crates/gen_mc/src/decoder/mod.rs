//! `-gen-disassembler`: tables that turn bits into an `MCInst`, and the code that runs them.

mod bytecode;
mod operands;

use cpp_writer::{CppWriter, put, wln};
use gen_api::{Job, Options, Output};
use itertools::Itertools;
use llvm_model::decoder::{self, Decoder, DecoderOptions, Reading, SharedEncodings};
use td_source::{Diagnostic, Result};

use crate::template::Template;
use bytecode::{Numbering, Program};
use operands::Function;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let out = &mut out.main;
    out.banner("Instruction decoder", job.records.input_name());
    // These two have decoders of their own in LLVM, with other table formats.
    match job.models.target()?.name {
        "X86" => crate::x86::decoder::generate(job, out),
        "WebAssembly" => crate::webassembly::generate(job, out),
        _ => generate_generic(job, out),
    }
}

fn model_options(options: &Options) -> DecoderOptions {
    DecoderOptions {
        skips_constant_operands: options.ignore_fully_defined_operands,
        skips_operands_without_bits: options.ignore_non_decodable_operands,
        shared_encodings: match options.suppress_per_hwmode_duplicates.as_str() {
            "O0" => SharedEncodings::InEveryMode,
            "O1" => SharedEncodings::InModesOfNamespace,
            _ => SharedEncodings::InDefaultMode,
        },
    }
}

fn generate_generic(job: &Job, out: &mut CppWriter) -> Result<()> {
    let decoder = job.models.decoder(model_options(job.options))?;
    let variable_length = job.models.encodings()?.variable_length;
    let per_width = job.options.specialize_decoders_per_bitwidth;
    if variable_length && per_width {
        let message = "`-specialize-decoders-per-bitwidth` does not apply to variable-length encodings";
        return Err(job.models.target()?.def.error(message).into());
    }
    decoder.require_no_conflict()?;
    if !job.release.splits_wide_decoder_fields()
        && decoder.encodings.iter().any(|encoding| encoding.required.width > 64)
    {
        for id in decoder.tables.iter().filter_map(|table| decoder::with_cut_field(&table.tree)) {
            job.models
                .warn(Diagnostic::correction("wide-fixed-field", decoder.encodings[id as usize].def.span()));
        }
    }

    out.push_str(include_str!("preamble.cpp.in"));
    if variable_length {
        write_lengths(job, decoder, out)?;
    }
    write_register_decoders_by_mode(job, out)?;

    let mut numbering = Numbering::new(job.models.target()?.name, decoder, job.options);
    for (width, tables) in &decoder.tables.iter().chunk_by(|table| table.key.width) {
        for decoder::Table { key, tree, .. } in tables {
            let mode = job.models.hw_modes()?.def(key.mode).map_or(String::new(), |mode| format!("_{mode}"));
            let program = Program::compile(tree, per_width.then_some(width), decoder, &mut numbering);
            program.write(out, &format!("DecoderTable{}{mode}{width}", key.namespace), decoder);
        }
        if per_width {
            write_decoders(out, job.options, decoder, &mut numbering, Some(width));
        }
    }
    if !per_width {
        write_decoders(out, job.options, decoder, &mut numbering, None);
    }
    if !numbering.predicates.is_empty() {
        wln!(out, "static bool checkDecoderPredicate(unsigned Idx, const FeatureBitset &FB) {{");
        wln!(out, "  switch (Idx) {{\n  default: llvm_unreachable(\"no such decoder predicate\");");
        for (number, predicate) in numbering.predicates.iter().enumerate() {
            wln!(out, "  case {number}:\n    return {predicate};");
        }
        wln!(out, "  }}\n}}\n");
    }
    let interpreter = Template::default()
        .flag("variable_length", variable_length)
        .flag("per_bitwidth", per_width)
        .flag("predicates", !numbering.predicates.is_empty())
        .flag("soft_fail", decoder.encodings.iter().any(|encoding| encoding.soft_fail.is_some()))
        .render(include_str!("interpreter.cpp.in"));
    out.push_str(&interpreter);
    Ok(())
}

fn write_lengths(job: &Job, decoder: &Decoder, out: &mut CppWriter) -> Result<()> {
    let instructions = job.models.instructions()?.all();
    let mut lengths = vec![0; instructions.len()];
    for encoding in &decoder.encodings {
        let width = encoding.required.width;
        let length = &mut lengths[encoding.opcode.index()];
        if ![0, width].contains(&usize::from(*length)) {
            let message = format!(
                "`{encoding}` has {width} bits and another encoding {length}; the decoder has one length for an opcode"
            );
            return Err(encoding.def.field_error("Inst", message).into());
        }
        *length = u8::try_from(width).map_err(|_| {
            let message =
                format!("`{encoding}` has {width} bits; a variable-length decoder handles up to 255");
            encoding.def.field_error("Inst", message)
        })?;
    }
    wln!(out, "// In bits, by opcode.\nstatic const uint8_t InstrLenTable[] = {{");
    for (length, instruction) in lengths.iter().zip(instructions) {
        put!(out, "  ", length, ", // ", instruction.name, "\n");
    }
    wln!(out, "}};\n");
    Ok(())
}

fn write_register_decoders_by_mode(job: &Job, out: &mut CppWriter) -> Result<()> {
    let modes = job.models.hw_modes()?;
    let classes = job.records.defs_of_optional("RegClassByHwMode");
    for class in
        classes.into_iter().filter(|&class| modes.count() > 1 && decoder::own_method(class).is_none())
    {
        wln!(
            out,
            "[[maybe_unused]]\nstatic DecodeStatus Decode{class}RegClassByHwMode(MCInst &Inst, unsigned Imm,"
        );
        wln!(out, "    uint64_t Addr, const MCDisassembler *Decoder) {{");
        wln!(out, "  switch (Decoder->getSubtargetInfo().getHwMode(MCSubtargetInfo::HwMode_RegInfo)) {{");
        for &(mode, member) in modes.choices(class) {
            wln!(out, "  case {}: // {}", mode.0, modes.name(mode));
            wln!(out, "    return {}(Inst, Imm, Addr, Decoder);", Function(Reading::of(member)?));
        }
        wln!(out, "  default:\n    llvm_unreachable(\"{class} has no registers in this mode\");\n  }}\n}}\n");
    }
    Ok(())
}

/// Writes `decodeToMCInst` for the decoders numbered so far, and starts the numbering afresh.
fn write_decoders(
    out: &mut CppWriter,
    options: &Options,
    decoder: &Decoder,
    numbering: &mut Numbering,
    width: Option<usize>,
) {
    const PARAMETERS: &str = "DecodeStatus S, InsnType insn, MCInst &MI, uint64_t Address,\n    \
                              const MCDisassembler *Decoder, bool &DecodeComplete";
    const TEMPORARY: &str =
        "  using TmpType = std::conditional_t<std::is_integral<InsnType>::value, InsnType, uint64_t>;\n";
    let (result, stem) = match width {
        Some(width) => (
            format!("std::enable_if_t<InsnBitWidth<InsnType> == {width}, DecodeStatus>"),
            format!("decodeFn_{width}bit"),
        ),
        None => ("DecodeStatus".into(), "decodeFn".into()),
    };
    let head = format!("template <typename InsnType>\nstatic {result}\n");
    let decoders = std::mem::take(&mut numbering.decoders);
    let bodies = decoders
        .iter()
        .map(|(&text, &user)| (&numbering.routines.code[text], &decoder.encodings[user as usize]));
    let dispatcher = format!("{head}decodeToMCInst(unsigned Idx, {PARAMETERS}) {{\n  DecodeComplete = true;");

    if !options.use_fn_table_in_decode_to_mcinst {
        wln!(out, "{dispatcher}\n{TEMPORARY}  TmpType tmp;");
        wln!(out, "  switch (Idx) {{\n  default: llvm_unreachable(\"no such decoder\");");
        for (number, (body, user)) in bodies.enumerate() {
            wln!(out, "  case {number}: // First used by {user}.\n{body}    return S;");
        }
        wln!(out, "  }}\n}}\n");
        return;
    }
    for (number, (body, user)) in bodies.enumerate() {
        wln!(out, "// First used by {user}.\n{head}{stem}_{number}({PARAMETERS}) {{");
        wln!(out, "{TEMPORARY}  [[maybe_unused]] TmpType tmp;\n{body}  return S;\n}}\n");
    }
    wln!(out, "{dispatcher}\n  using DecodeFnTy = DecodeStatus (*)({PARAMETERS});");
    wln!(out, "  static constexpr DecodeFnTy decodeFnTable[] = {{");
    (0..decoders.len()).for_each(|number| wln!(out, "    {stem}_{number},"));
    wln!(out, "  }};\n  if (Idx >= {})\n    llvm_unreachable(\"no such decoder\");", decoders.len());
    wln!(out, "  return decodeFnTable[Idx](S, insn, MI, Address, Decoder, DecodeComplete);\n}}\n");
}
