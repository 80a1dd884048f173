//! Finding an operand by its name, for instructions with `UseNamedOperandTable`.

use std::sync::Arc;

use cpp_writer::{CppWriter, put, unsigned_type_for, wln};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_source::Result;

use super::Plan;

struct Layouts<'r> {
    names: IndexSet<&'r str, FxBuildHasher>,
    /// Each is `(name, operand number)` by ascending name. The first is empty.
    distinct: IndexSet<Vec<(usize, usize)>, FxBuildHasher>,
    by_opcode: Vec<usize>,
}

impl<'r> Layouts<'r> {
    /// `None` if no instruction asks for the tables.
    fn new(plan: &Plan<'_, 'r>) -> Result<Option<Self>> {
        let wanted = plan.records.field("UseNamedOperandTable");
        let mut layouts = Layouts {
            names: IndexSet::default(),
            distinct: IndexSet::from_iter([Vec::new()]),
            by_opcode: vec![0; plan.instructions.all().len()],
        };
        let mut known = FxHashMap::default();
        for instruction in plan.instructions.own() {
            if instruction.def.bit(wanted)? {
                let operands = &instruction.operands;
                layouts.by_opcode[instruction.opcode.index()] =
                    *known.entry(Arc::as_ptr(operands)).or_insert_with(|| {
                        let mut layout: Vec<_> = operands
                            .iter()
                            .map(|each| (layouts.names.insert_full(each.name).0, each.flat))
                            .collect();
                        layout.sort_unstable();
                        layouts.distinct.insert_full(layout).0
                    });
            }
        }
        Ok((!known.is_empty()).then_some(layouts))
    }
}

pub fn print(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let Some(layouts) = Layouts::new(plan)? else { return Ok(()) };
    let (names, opcode) = (&layouts.names, plan.opcode_type);
    let by_name = format!("LLVM_READONLY int16_t getNamedOperandIdx({opcode} Opcode, OpName Name)");
    let by_number = format!("LLVM_READONLY OpName getOperandIdxName({opcode} Opcode, int16_t Idx)");
    plan.section("GET_INSTRINFO_OPERAND_ENUM", "", out, |out| {
        wln!(out, "enum class OpName : {} {{", unsigned_type_for(names.len()));
        names.iter().enumerate().for_each(|(number, name)| wln!(out, "  {name} = {number},"));
        wln!(out, "  NUM_OPERAND_NAMES = {},\n}};\n", names.len());
        wln!(out, "// -1 if the instruction has no such operand.\n{by_name};");
        wln!(out, "// NUM_OPERAND_NAMES if the operand has no name.\n{by_number};");
    });
    let highest = layouts.distinct.iter().flatten().map(|entry| entry.1).max().unwrap_or(0);
    plan.section("GET_INSTRINFO_NAMED_OPS", "", out, |out| {
        layout_of_opcode(opcode, &layouts, out);
        number_of_name(&by_name, &layouts, highest, out);
        name_of_number(&by_number, &layouts, highest + 1, out);
    });
    Ok(())
}

fn layout_of_opcode(opcode_type: &str, layouts: &Layouts, out: &mut CppWriter) {
    let entry = unsigned_type_for(layouts.distinct.len() - 1);
    wln!(
        out,
        "// An opcode's row in the tables below.\nLLVM_READONLY static {entry} \
         getInstructionIndexForOpLookup({opcode_type} Opcode) {{"
    );
    wln!(out, "  static constexpr {entry} InstructionIndex[] = {{");
    for line in layouts.by_opcode.chunks(16) {
        out.push_str("   ");
        line.iter().for_each(|layout| put!(out, ' ', layout, ','));
        out.push('\n');
    }
    wln!(out, "  }};\n  return InstructionIndex[Opcode];\n}}\n");
}

fn finish_lookup(column: &str, out: &mut CppWriter) {
    wln!(out, "  }};\n  unsigned InstrIdx = getInstructionIndexForOpLookup(Opcode);");
    wln!(out, "  return OperandMap[InstrIdx][(unsigned){column}];\n}}\n");
}

fn number_of_name(signature: &str, layouts: &Layouts, highest: usize, out: &mut CppWriter) {
    wln!(out, "{signature} {{\n  assert(Name != OpName::NUM_OPERAND_NAMES && \"not an operand's name\");");
    if layouts.names.is_empty() {
        return wln!(out, "  return -1;\n}}\n");
    }
    let (entry, count) =
        (if highest <= i8::MAX as usize { "int8_t" } else { "int16_t" }, layouts.names.len());
    wln!(out, "  static constexpr {entry} OperandMap[][{count}] = {{");
    let absent = "-1, ".repeat(count);
    for layout in &layouts.distinct {
        out.push_str("    {");
        let mut written = 0;
        for &(name, number) in layout {
            put!(out, absent[4 * written..4 * name], number, ", ");
            written = name + 1;
        }
        put!(out, absent[4 * written..], "},\n");
    }
    finish_lookup("Name", out);
}

fn name_of_number(signature: &str, layouts: &Layouts, count: usize, out: &mut CppWriter) {
    wln!(
        out,
        "{signature} {{\n  assert(Idx >= 0 && Idx < {count} && \"no instruction has that many operands\");"
    );
    wln!(out, "  static constexpr OpName OperandMap[][{count}] = {{");
    for layout in &layouts.distinct {
        let mut row = vec!["NUM_OPERAND_NAMES"; count];
        layout.iter().for_each(|&(name, number)| row[number] = layouts.names[name]);
        out.push_str("    {");
        row.iter().for_each(|name| put!(out, "OpName::", name, ", "));
        out.push_str("},\n");
    }
    finish_lookup("Idx", out);
}
