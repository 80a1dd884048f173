//! `printAliasInstr`, and the tables that `MCInstPrinter::matchAliasPatterns` reads.

use cpp_writer::{Comment, CppWriter, put, w, wln};
use gen_api::Job;
use indexmap::IndexMap;
use llvm_model::instructions::Instructions;
use llvm_model::qualified_name;
use llvm_model::writer::{AliasPiece, Condition, PrintedAlias, PrintedAliases};
use rustc_hash::FxBuildHasher;
use td_records::Record;
use td_source::{Result, text};

use super::Writer;
use crate::fixed_register;
use crate::template::Template;

/// What follows `K_` in an `AliasPatternCond`.
fn write_condition(out: &mut CppWriter, condition: Condition, target: &str) {
    match condition {
        Condition::Any => out.push_str("Ignore, 0"),
        Condition::Register(def) => put!(out, "Reg, ", target, "::", def.map_or("NoRegister", Record::name)),
        Condition::SameRegister(flat) => put!(out, "TiedReg, ", flat),
        Condition::Class(class) => put!(out, "RegClass, ", target, "::", class.name(), "RegClassID"),
        Condition::ClassByMode(class) => put!(out, "RegClassByHwMode, ", target, "::", class.name()),
        Condition::Immediate(number) => w!(out, "Imm, uint32_t({number})"),
        Condition::Validated(index) => put!(out, "Custom, ", index + 1),
        Condition::Feature { def, negated, alternative } => {
            let (or, not) = (if alternative { "Or" } else { "" }, if negated { "Neg" } else { "" });
            put!(out, or, not, "Feature, ", target, "::", def.name());
        }
        Condition::EndOfAlternatives => out.push_str("EndOrFeatures, 0"),
    }
}

/// The inside of a string literal, and the number of bytes that it stands for. An operand is its number, or 0xFF, its
/// number and its print method's.
fn encode(pieces: &[AliasPiece]) -> (String, usize) {
    let (mut out, mut size) = (CppWriter::new(), 0);
    for piece in pieces {
        size += match *piece {
            AliasPiece::Text(ref plain) => {
                // A hexadecimal escape would swallow the digit.
                if size > 0 && plain.starts_with(|first: char| first.is_ascii_hexdigit()) {
                    out.push_str("\" \"");
                }
                out.push_str(
                    &plain
                        .replace('\\', "\\\\")
                        .replace('"', "\\\"")
                        .replace('\n', "\\n")
                        .replace('\r', "\\r"),
                );
                text::to_bytes(plain).len()
            }
            AliasPiece::Operand { flat, method: Some(method) } => {
                w!(out, "$\\xFF\\x{:02X}\\x{:02X}", flat + 1, method + 1);
                4
            }
            AliasPiece::Operand { flat, method: None } => {
                w!(out, "$\\x{:02X}", flat + 1);
                2
            }
        };
    }
    (out.into_string(), size)
}

pub(super) fn write(job: &Job, writer: &Writer, out: &mut CppWriter) -> Result<()> {
    let aliases = job.models.printed_aliases(job.options.asm_writer_number)?;
    let (class, subtarget) = (&writer.class, writer.subtarget_parameter());
    let header = format!(
        "bool {class}::printAliasInstr(const MCInst *MI, uint64_t Address, {subtarget}raw_ostream &OS) {{"
    );
    if aliases.list.is_empty() {
        wln!(out, "{header}\n  return false;\n}}");
        return Ok(());
    }
    let validates = !aliases.validated.is_empty();
    let validator = format!(
        "static bool {class}ValidateMCOperand(const MCOperand &MCOp, const MCSubtargetInfo &STI,\n    \
         unsigned PredicateIndex)"
    );
    if validates {
        wln!(out, "{validator};\n");
    }
    wln!(out, "// Prints the first alias that fits, if any does.\n{header}");
    write_tables(out, &aliases.list, job.models.instructions()?, job.models.target()?.name);
    let body = Template::default()
        .value("Validator", if validates { format!("&{class}ValidateMCOperand") } else { "nullptr".into() })
        .value("Subtarget", if writer.passes_subtarget { "&STI" } else { "nullptr" })
        .value("PassSubtarget", writer.subtarget_argument())
        .render(include_str!("print_alias.cpp.in"));
    out.push_str(&body);
    write_print_methods(out, aliases, writer);
    if validates {
        wln!(out, "{validator} {{\n  switch (PredicateIndex) {{");
        wln!(out, "  default:\n    llvm_unreachable(\"no such operand predicate\");\n    break;");
        for (&def, number) in aliases.validated.iter().zip(1..) {
            let code = match fixed_register::by_mode(
                def,
                "STI.getHwMode(MCSubtargetInfo::HwMode_RegInfo)",
                job.models,
            )? {
                Some(register) => format!("    return MCOp.isReg() && MCOp.getReg() == {register};"),
                None => def.string("MCOperandPredicate")?.into(),
            };
            wln!(out, "  case {number}: {{ // {}\n{code}\n  }}", Comment(def.name()));
        }
        wln!(out, "  }}\n}}");
    }
    Ok(())
}

fn write_tables(out: &mut CppWriter, patterns: &[PrintedAlias], instructions: &Instructions, target: &str) {
    wln!(
        out,
        "  // Opcode, first pattern, number of patterns.\n  static const PatternsForOpcode OpToPatterns[] = {{"
    );
    let mut first = 0;
    for group in patterns.chunk_by(|a, b| a.opcode == b.opcode) {
        wln!(out, "    {{{}, {first}, {}}},", qualified_name(instructions[group[0].opcode].def), group.len());
        first += group.len();
    }
    wln!(
        out,
        "  }};\n\n  // Offset in AsmStrings, first condition, number of operands, number of conditions."
    );
    wln!(out, "  static const AliasPattern Patterns[] = {{");
    let mut strings: IndexMap<String, usize, FxBuildHasher> = IndexMap::default();
    let (mut next_offset, mut first) = (0, 0);
    for PrintedAlias { opcode, text, pieces, conditions, .. } in patterns {
        let (instruction, (encoded, size)) = (&instructions[*opcode], encode(pieces));
        let offset = *strings.entry(encoded).or_insert_with(|| {
            next_offset += size + 1;
            next_offset - size - 1
        });
        put!(
            out,
            "    {",
            offset,
            ", ",
            first,
            ", ",
            instruction.operands.slot_count(),
            ", ",
            conditions.len()
        );
        put!(out, "}, // ", instruction.name, ": ", Comment(text), "\n");
        first += conditions.len();
    }
    wln!(out, "  }};\n\n  static const AliasPatternCond Conds[] = {{");
    for pattern in patterns {
        put!(out, "    // ", Comment(&pattern.text), "\n");
        for &condition in &pattern.conditions {
            out.push_str("    {AliasPatternCond::K_");
            write_condition(out, condition, target);
            out.push_str("},\n");
        }
    }
    wln!(out, "  }};\n\n  static const char AsmStrings[] =");
    strings.iter().for_each(|(encoded, offset)| put!(out, "    /* ", offset, " */ \"", encoded, "\\0\"\n"));
    wln!(out, "  ;\n");
}

fn write_print_methods(out: &mut CppWriter, aliases: &PrintedAliases, writer: &Writer) {
    const UNREACHABLE: &str = "llvm_unreachable(\"no such print method\");";
    wln!(out, "void {}::printCustomAliasOperand(const MCInst *MI, uint64_t Address,", writer.class);
    wln!(
        out,
        "    unsigned OpIdx, unsigned PrintMethodIdx, {}raw_ostream &OS) {{",
        writer.subtarget_parameter()
    );
    if aliases.print_methods.is_empty() {
        return wln!(out, "  {UNREACHABLE}\n}}\n");
    }
    wln!(out, "  switch (PrintMethodIdx) {{\n  default:\n    {UNREACHABLE}\n    break;");
    for (number, (method, &takes_address)) in aliases.print_methods.iter().enumerate() {
        let (address, subtarget) =
            (if takes_address { "Address, " } else { "" }, writer.subtarget_argument());
        wln!(out, "  case {number}:\n    {method}(MI, {address}OpIdx, {subtarget}OS);\n    break;");
    }
    wln!(out, "  }}\n}}\n");
}
