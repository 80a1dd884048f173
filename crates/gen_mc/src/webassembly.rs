//! `-gen-disassembler` for WebAssembly: a table of 256 opcodes for each prefix byte.

use std::collections::BTreeMap;

use cpp_writer::{Comment, CppWriter, wln};
use gen_api::Job;
use itertools::Itertools;
use llvm_model::instructions::Instruction;
use td_source::Result;

const PREAMBLE: &str = r#"#include "MCTargetDesc/WebAssemblyMCTargetDesc.h"

namespace {
enum EntryType : uint8_t { ET_Unused, ET_Prefix, ET_Instruction };

struct WebAssemblyInstruction {
  uint16_t Opcode;
  EntryType ET;
  uint8_t NumOperands;
  uint16_t OperandStart; // An index into OperandTable.
};
} // namespace
"#;

/// By prefix (0 for none), then by opcode.
type Tables<'a, 'r> = BTreeMap<u32, BTreeMap<u32, &'a Instruction<'r>>>;

fn plan<'a, 'r>(instructions: &'a [Instruction<'r>]) -> Result<Tables<'a, 'r>> {
    const NO_OPCODE: u32 = u32::MAX;
    let mut tables = Tables::new();
    for instruction in instructions.iter().filter(|instruction| instruction.def.get("Inst").is_some()) {
        let def = instruction.def;
        let (prefix, opcode) = match def.int("Inst")? as u32 {
            NO_OPCODE => continue,
            bits @ ..0x1_0000 => (bits >> 8, bits & 0xFF),
            bits @ ..0x100_0000 => (bits >> 16, bits & 0xFFFF),
            _ => {
                return Err(def
                    .field_error("Inst", format!("the opcode of `{def}` is longer than 3 bytes"))
                    .into());
            }
        };
        let table = tables.entry(prefix).or_default();
        if !def.bit("StackBased")? {
            continue;
        }
        // Of instructions with one opcode, the canonical one wins, or else the shortest.
        let holder = table.entry(opcode).or_insert(instruction);
        let shorter = instruction.asm_string.len() < holder.asm_string.len();
        if !holder.def.bit("IsCanonical")? && (shorter || def.bit("IsCanonical")?) {
            *holder = instruction;
        }
    }
    Ok(tables)
}

pub fn generate(job: &Job, out: &mut CppWriter) -> Result<()> {
    let tables = plan(job.models.instructions()?.all())?;
    wln!(out, "{PREAMBLE}");
    let mut pool = Vec::new();
    for (prefix, table) in &tables {
        wln!(out, "constexpr WebAssemblyInstruction InstructionTable{prefix}[] = {{");
        for byte in 0..256 {
            let Some(instruction) = table.get(&byte) else {
                let is_prefix = *prefix == 0 && byte != 0 && tables.contains_key(&byte);
                wln!(out, "  {{ 0, {}, 0, 0 }},", if is_prefix { "ET_Prefix" } else { "ET_Unused" });
                continue;
            };
            let kinds =
                instruction.operands.iter().map(|its| (its.type_namespace, its.type_name)).collect_vec();
            let start = (0..=pool.len()).find(|&at| pool[at..].starts_with(&kinds)).unwrap_or_else(|| {
                pool.extend_from_slice(&kinds);
                pool.len() - kinds.len()
            });
            let (opcode, count, text) = (instruction.opcode.0, kinds.len(), Comment(instruction.asm_string));
            wln!(out, "  {{ {opcode}, ET_Instruction, {count}, {start} }}, // {byte:#04x}: {text}");
        }
        wln!(out, "}};\n");
    }
    wln!(out, "constexpr uint8_t OperandTable[] = {{");
    pool.iter().for_each(|(namespace, kind)| wln!(out, "  {namespace}::{kind},"));
    wln!(
        out,
        "}};\n\nconstexpr struct {{\n  uint8_t Prefix;\n  const WebAssemblyInstruction *Table;\n}} PrefixTable[] = {{"
    );
    for prefix in tables.keys().filter(|&&prefix| prefix != 0) {
        wln!(out, "  {{ {prefix}, InstructionTable{prefix} }},");
    }
    wln!(out, "}};");
    Ok(())
}
