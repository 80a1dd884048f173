//! Tables of operands' types (for X86), and of how many machine operands each one takes.

use std::collections::BTreeMap;

use cpp_writer::{CppWriter, put, unsigned_type_for, wln};
use indexmap::IndexMap;
use itertools::Itertools;
use llvm_model::instructions::Instruction;
use rustc_hash::FxHashSet;
use td_records::Record;
use td_source::Result;

use super::Plan;

/// With `expand`, a compound operand counts as its parts.
pub fn print_types(plan: &Plan, expand: bool, out: &mut CppWriter) -> Result<()> {
    if plan.namespace != "X86" {
        return Ok(());
    }
    let types = ["Operand", "RegisterOperand", "RegisterClass"]
        .map(|class| plan.records.defs_of_optional(class))
        .concat();
    let named = || types.iter().copied().enumerate().filter(|(_, def)| !def.is_anonymous());
    plan.section("GET_INSTRINFO_OPERAND_TYPES_ENUM", "::OpTypes", out, |out| {
        wln!(out, "enum OperandType {{");
        named().for_each(|(number, def)| wln!(out, "  {def} = {number},"));
        wln!(out, "  OPERAND_TYPE_LIST_END\n}};");
    });
    let enumerated: FxHashSet<Record> = named().map(|entry| entry.1).collect();
    plan.section("GET_INSTRINFO_OPERAND_TYPE", "", out, |out| {
        type_lookup(plan, expand, &enumerated, types.len(), out)
    });

    let mut by_size: BTreeMap<i64, Vec<Record>> = BTreeMap::new();
    for def in plan.records.defs_of_optional("X86MemOperand").into_iter().filter(|def| def.is_a("Operand")) {
        by_size.entry(def.int("Size")?).or_default().push(def);
    }
    by_size.remove(&0);
    plan.section("GET_INSTRINFO_MEM_OPERAND_SIZE", "", out, |out| {
        wln!(
            out,
            "// In bits.\nLLVM_READONLY static int getMemOperandSize(int OpType) {{\n  switch \
            (OpType) {{\n  default: return 0;"
        );
        for (size, defs) in by_size {
            defs.iter().for_each(|def| wln!(out, "  case OpTypes::{def}:"));
            wln!(out, "    return {size};");
        }
        wln!(out, "  }}\n}}");
    });
    Ok(())
}

fn type_lookup<'r>(
    plan: &Plan<'_, 'r>,
    expand: bool,
    enumerated: &FxHashSet<Record<'r>>,
    type_count: usize,
    out: &mut CppWriter,
) {
    let all = plan.instructions.all();
    let count = |instruction: &Instruction| {
        if expand { instruction.operands.slot_count() } else { instruction.operands.len() }
    };
    wln!(out, "LLVM_READONLY static int getOperandType({} Opcode, uint16_t OpIdx) {{", plan.opcode_type);
    wln!(out, "  static constexpr {} Offsets[] = {{", unsigned_type_for(all.iter().map(count).sum()));
    let mut offset = 0;
    for instruction in all {
        put!(out, "    ", offset, ", // ", instruction.name, '\n');
        offset += count(instruction);
    }
    let entry = if type_count <= i8::MAX as usize { "int8_t" } else { "int16_t" };
    wln!(out, "  }};\n\n  using namespace OpTypes;\n  static constexpr {entry} OpcodeOperandTypes[] = {{");
    for instruction in all {
        out.push_str("    ");
        let mut write =
            |def: Record<'r>| put!(out, if enumerated.contains(&def) { def.name() } else { "-1" }, ", ");
        match expand {
            true => instruction.operands.slots().for_each(|slot| write(slot.def)),
            false => instruction.operands.iter().for_each(|operand| write(operand.def)),
        }
        put!(out, "// ", instruction.name, '\n');
    }
    wln!(out, "  }};\n  return OpcodeOperandTypes[Offsets[Opcode] + OpIdx];\n}}");
}

fn logical_index(opcode_type: &str, out: &mut CppWriter) {
    wln!(
        out,
        "
// The number of an operand's first machine operand.
LLVM_READONLY static inline unsigned getLogicalOperandIdx({opcode_type} Opcode, uint16_t LogicalOpIdx) {{
  auto S = 0U;
  for (auto i = 0U; i < LogicalOpIdx; ++i)
    S += getLogicalOperandSize(Opcode, i);
  return S;
}}"
    );
}

pub fn print_logical_sizes(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let (t, wanted) = (plan.target, plan.records.field("UseLogicalOperandMappings"));
    let mut by_sizes: IndexMap<Vec<usize>, Vec<&str>> = IndexMap::new();
    for instruction in plan.instructions.own() {
        if instruction.def.bit(wanted)? {
            let sizes = instruction.operands.iter().map(|operand| operand.slots.len()).collect();
            by_sizes.entry(sizes).or_default().push(instruction.name);
        }
    }
    let Some(width) = by_sizes.keys().map(Vec::len).max() else { return Ok(()) };
    out.section("GET_INSTRINFO_LOGICAL_OPERAND_SIZE_MAP", |out| {
        out.namespace(&format!("llvm::{t}"), |out| {
            wln!(out, "// How many machine operands an operand takes.");
            wln!(
                out,
                "LLVM_READONLY static unsigned getLogicalOperandSize({} Opcode, uint16_t LogicalOpIdx) {{",
                plan.opcode_type
            );
            wln!(out, "  static const unsigned SizeMap[][{width}] = {{");
            for sizes in by_sizes.keys() {
                wln!(out, "    {{{}}},", sizes.iter().copied().pad_using(width, |_| 0).format(", "));
            }
            wln!(out, "  }};\n  switch (Opcode) {{\n  default: return LogicalOpIdx;");
            for (row, names) in by_sizes.values().enumerate() {
                names.iter().for_each(|name| put!(out, "  case ", t, "::", name, ":\n"));
                wln!(out, "    return SizeMap[{row}][LogicalOpIdx];");
            }
            wln!(out, "  }}\n}}");
            logical_index(plan.opcode_type, out);
        });
    });
    Ok(())
}
