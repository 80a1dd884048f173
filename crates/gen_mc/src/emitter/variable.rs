//! The encoder for targets whose `Inst` fields are dags.

use std::collections::BTreeSet;

use cpp_writer::{CppWriter, wln};
use gen_api::Job;
use llvm_model::encodings::{Layout, Piece};
use llvm_model::hw_modes::{ByHwMode, HwModeId, HwModes};
use llvm_model::instructions::Instruction;
use td_source::{Diagnostic, Result, collect_all};

use super::{Arms, write_signature};

enum Encoded<'r> {
    Everywhere(Box<Layout<'r>>),
    ByMode(Box<ByHwMode<Layout<'r>>>),
}

impl<'r> Encoded<'r> {
    fn in_mode(&self, mode: HwModeId) -> Option<&Layout<'r>> {
        match self {
            Encoded::Everywhere(layout) => Some(layout),
            Encoded::ByMode(layouts) => layouts.exactly(mode),
        }
    }
}

/// A mode that has tables, with the ending of their names.
type Table = (HwModeId, String);

pub fn generate(job: &Job, out: &mut CppWriter) -> Result<()> {
    let (instructions, encodings, modes) =
        (job.models.instructions()?, job.models.encodings()?, job.models.hw_modes()?);
    let mut used = BTreeSet::new();
    let mut encoded = collect_all(instructions.real().iter().map(|instruction| {
        let Some(by_mode) = encodings.by_mode(modes, instruction)? else {
            return Ok((
                instruction,
                Encoded::Everywhere(encodings.variable_layout(instruction.def)?.into()),
            ));
        };
        used.extend(by_mode.entries().iter().map(|entry| entry.0));
        let layouts =
            by_mode.entries().iter().map(|&(mode, def)| Ok((mode, encodings.variable_layout(def)?)));
        Ok((instruction, Encoded::ByMode(Box::new(layouts.collect::<Result<_>>()?))))
    }))?;
    let mut tables: Vec<Table> = used.iter().map(|&mode| (mode, format!("_{}", modes.name(mode)))).collect();
    if tables.is_empty() {
        tables.push((HwModeId::DEFAULT, String::new()));
    }

    write_signature(out, job.models.target()?.name, true);
    for table in &tables {
        write_tables(out, table, instructions.all().len() - encoded.len(), &encoded);
    }
    if let Some((user, _)) = encoded.iter().find(|its| matches!(its.1, Encoded::ByMode(_))) {
        if used.len() == 1 || has_rival_mode(modes, &used) {
            job.models.warn(Diagnostic::correction("encoding-mode", user.def.span()));
            wln!(out, "  unsigned Mode = STI.getHwMode(MCSubtargetInfo::HwMode_EncodingInfo);");
        } else {
            wln!(out, "  unsigned Mode = STI.getHwMode();");
        }
    }
    for (_, suffix) in &tables {
        wln!(out, "  auto getInstBits{suffix} = [&](unsigned Opcode) -> APInt {{");
        wln!(out, "    unsigned NumBits = Index{suffix}[Opcode][0];");
        wln!(out, "    if (!NumBits)\n      return APInt::getZeroWidth();");
        wln!(out, "    unsigned Idx = Index{suffix}[Opcode][1];");
        wln!(out, "    ArrayRef<uint64_t> Data(&InstBits{suffix}[Idx], APInt::getNumWords(NumBits));");
        wln!(out, "    return APInt(NumBits, Data);\n  }};");
    }

    encoded.sort_by(|a, b| td_records::compare_numeric(a.0.name, b.0.name));
    let mut arms = Arms::new();
    collect_all(encoded.iter().map(|(instruction, encoded)| {
        arm(instruction, encoded, &tables).map(|code| arms.add(&code, *instruction))
    }))?;
    wln!(out, "  const unsigned opcode = MI.getOpcode();\n  switch (opcode) {{");
    arms.write_by_opcode(out);
    wln!(out, "}}");
    Ok(())
}

/// Whether a mode that chooses no encoding can hide one that does. `getHwMode()` gives the first mode in force, and the
/// default only if none is.
fn has_rival_mode(modes: &HwModes, used: &BTreeSet<HwModeId>) -> bool {
    let hides = |mode| used.iter().any(|&its| its > mode || its == HwModeId::DEFAULT);
    modes.ids().skip(1).any(|mode| !used.contains(&mode) && hides(mode))
}

fn write_tables(
    out: &mut CppWriter,
    (mode, suffix): &Table,
    pseudos: usize,
    encoded: &[(&Instruction, Encoded)],
) {
    wln!(out, "  // By opcode: the width in bits, and where the fixed bits start in InstBits{suffix}.");
    wln!(out, "  static const unsigned Index{suffix}[][2] = {{");
    out.push_str(&"    {0, 0},\n".repeat(pseudos));
    let (mut words, mut next) = (CppWriter::new(), 0);
    for (Instruction { name, .. }, encoded) in encoded {
        let Some(pattern) = encoded.in_mode(*mode).map(|layout| &layout.pattern).filter(|its| its.width > 0)
        else {
            wln!(out, "    {{0, 0}}, // {name}");
            continue;
        };
        wln!(out, "    {{{}, {next}}}, // {name}", pattern.width);
        for word in 0..pattern.width.div_ceil(64) {
            wln!(words, "    UINT64_C({}), // {name}", pattern.ones.word(word));
            next += 1;
        }
    }
    wln!(out, "    {{0, 0}}\n  }};");
    wln!(out, "  static const uint64_t InstBits{suffix}[] = {{\n{}    UINT64_C(0)\n  }};", *words);
}

fn arm(instruction: &Instruction, encoded: &Encoded, tables: &[Table]) -> Result<CppWriter> {
    let mut out = CppWriter::new();
    if let Encoded::Everywhere(layout) = encoded {
        write_steps(&mut out, "      ", instruction, layout, &tables[0].1)?;
        return Ok(out);
    }
    wln!(out, "      switch (Mode) {{\n      default: llvm_unreachable(\"unknown hardware mode\");");
    for (mode, suffix) in tables {
        wln!(out, "      case {}: {{", mode.0);
        match encoded.in_mode(*mode) {
            Some(layout) => write_steps(&mut out, "        ", instruction, layout, suffix)?,
            None => wln!(out, "        llvm_unreachable(\"no encoding in this hardware mode\");"),
        }
        wln!(out, "        break;\n      }}");
    }
    wln!(out, "      }}");
    Ok(out)
}

fn write_steps(
    out: &mut CppWriter,
    indent: &str,
    instruction: &Instruction,
    layout: &Layout,
    suffix: &str,
) -> Result<()> {
    if let Some(needed) = layout.pieces.iter().map(|piece| piece.from + piece.width).max() {
        wln!(out, "{indent}if (Scratch.getBitWidth() < {needed}) {{ Scratch = Scratch.zext({needed}); }}");
    }
    wln!(out, "{indent}Inst = getInstBits{suffix}(opcode);");
    for (&Piece { name, at, from, width }, coders) in layout.pieces.iter().zip(&layout.coders) {
        let operands = &instruction.operands;
        let slot = operands.resolve(instruction.def, "Inst", name, true)?;
        let flat = operands.flat(slot);
        let call = match (coders.encoder, operands.slot(slot).encoder_method) {
            ("", "") => format!("getMachineOpValue(MI, MI.getOperand({flat})"),
            ("", encoder) | (encoder, _) => format!("{encoder}(MI, /*OpIdx=*/{flat}"),
        };
        wln!(out, "{indent}Scratch.clearAllBits();\n{indent}// op: {}", cpp_writer::Comment(&name[1..]));
        wln!(out, "{indent}{call}, /*Pos=*/{at}, Scratch, Fixups, STI);");
        wln!(out, "{indent}Inst.insertBits(Scratch.extractBits({width}, {from}), {at});");
    }
    match instruction.def.string("PostEncoderMethod")? {
        "" => {}
        method => wln!(out, "{indent}Inst = {method}(MI, Inst, STI);"),
    }
    Ok(())
}
