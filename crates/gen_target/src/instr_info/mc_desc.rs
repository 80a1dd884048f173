//! The tables behind `MCInstrInfo`.

use cpp_writer::{CppWriter, SequenceTable, put, w, wln};
use gen_api::Job;
use llvm_model::instructions::Deprecation;
use llvm_model::registers::Qualified;
use td_source::Result;
use td_source::text::to_bytes;

use super::Plan;
use super::descriptions::{Row, Table};

pub fn print<'r>(plan: &Plan<'_, 'r>, job: &Job<'_, 'r>, table: &Table, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    out.conditional("defined(GET_INSTRINFO_MC_DESC) || defined(GET_INSTRINFO_CTOR_DTOR)", |out| {
        out.namespace("llvm", |out| layout(t, table, out));
    });
    out.section("GET_INSTRINFO_MC_DESC", |out| {
        out.namespace("llvm", |out| {
            descriptions(plan, table, out)?;
            names(plan, job.options.long_string_literals, out);
            deprecations(plan, out);
            if !plan.classes_by_mode.is_empty() {
                classes_by_mode(plan, job, out)?;
            }
            let (common, by_mode) = plan.mc_arguments();
            wln!(out, "static inline void Init{t}MCInstrInfo(MCInstrInfo *II) {{");
            wln!(out, "  II->InitMCInstrInfo({common}, {});\n}}", by_mode.as_deref().unwrap_or("nullptr, 0"));
            Ok(())
        })
    })
}

fn layout(t: &str, table: &Table, out: &mut CppWriter) {
    wln!(
        out,
        r#"// A description finds its lists by counting from the end of Insts, so the members must be adjacent.
struct {t}InstrTable {{
  MCInstrDesc Insts[{}];
  MCPhysReg ImplicitOps[{}];
  char Padding[sizeof(MCOperandInfo) - sizeof ImplicitOps % sizeof(MCOperandInfo)];
  MCOperandInfo OperandInfo[{}];
}};
static_assert(alignof(MCPhysReg) <= alignof(MCInstrDesc) && alignof(MCOperandInfo) <= alignof(MCInstrDesc),
              "the compiler would put gaps between the members");"#,
        table.rows.len(),
        table.implicit_registers.len.max(1),
        table.operands.len,
    );
}

fn descriptions(plan: &Plan, table: &Table, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    wln!(
        out,
        "static constexpr unsigned {t}OpInfoBase =
    (sizeof {t}InstrTable::ImplicitOps + sizeof {t}InstrTable::Padding) / sizeof(MCOperandInfo);

extern const {t}InstrTable {t}Descs = {{
  // Last opcode first. Opcode, operands, defs, size, scheduling class, implicit uses, implicit defs,
  // offset of the operands, offset of the implicit registers, flags, target flags.
  {{"
    );
    for (instruction, row) in plan.instructions.all().iter().zip(&table.rows).rev() {
        let Row { operands, defs, size, sched_class, implicit, operand_offset, flags, target_flags } = *row;
        put!(
            out,
            "    { ",
            instruction.opcode.index(),
            ", ",
            operands,
            ", ",
            defs,
            ", ",
            size,
            ", ",
            sched_class,
            ", "
        );
        put!(
            out,
            implicit.uses,
            ", ",
            implicit.defs,
            ", ",
            t,
            "OpInfoBase + ",
            operand_offset,
            ", ",
            implicit.offset
        );
        put!(out, ", ", table.flag_texts[flags]);
        w!(out, ", {target_flags:#x}");
        put!(out, "ULL }, // ", instruction.name, '\n');
    }
    wln!(out, "  }},\n  // Implicit uses, then defs.\n  {{");
    for (registers, offset) in table.implicit_registers.offsets.iter().filter(|entry| !entry.0.is_empty()) {
        put!(out, "    /* ", offset, " */");
        for &register in registers {
            put!(out, ' ', Qualified::of(register)?, ',');
        }
        out.push('\n');
    }
    wln!(out, "  }},\n  {{ 0 }},\n  // Register class, flags, type, constraint.\n  {{");
    for (list, offset) in table.operands.offsets.iter().filter(|entry| !entry.0.is_empty()) {
        put!(out, "    /* ", offset, " */");
        list.iter().for_each(|&at| put!(out, " { ", table.operand_texts[at], " },"));
        out.push('\n');
    }
    wln!(out, "  }}\n}};");
    Ok(())
}

/// An array with an entry for each opcode.
fn by_opcode(
    plan: &Plan,
    declaration: &str,
    out: &mut CppWriter,
    mut entry: impl FnMut(&mut CppWriter, usize),
) {
    put!(out, "extern const ", declaration, "[] = {");
    for opcode in 0..plan.instructions.all().len() {
        out.push_str(if opcode % 8 == 0 { "\n    " } else { " " });
        entry(out, opcode);
        out.push(',');
    }
    out.push_str("\n};\n\n");
}

fn names(plan: &Plan, long_literals: bool, out: &mut CppWriter) {
    let t = plan.target;
    let names: Vec<_> =
        plan.instructions.all().iter().map(|instruction| to_bytes(instruction.name)).collect();
    let names = SequenceTable::of_strings(names.iter().map(|name| &**name));
    names.write_strings(out, &format!("extern const char {t}InstrNameData[]"), long_literals, plan.release);
    by_opcode(plan, &format!("unsigned {t}InstrNameIndices"), out, |out, opcode| {
        put!(out, names.offset(opcode), 'U')
    });
}

fn deprecations(plan: &Plan, out: &mut CppWriter) {
    let t = plan.target;
    if plan.has_deprecated_features() {
        by_opcode(plan, &format!("uint8_t {t}InstrDeprecationFeatures"), out, |out, opcode| {
            match &plan.deprecations[opcode] {
                Some(Deprecation::Feature(feature)) => w!(out, "{}::{feature}", plan.namespace),
                _ => out.push_str("uint8_t(-1)"),
            }
        });
    }
    if plan.has_deprecation_functions() && plan.release.has_deprecation_switch() {
        wln!(out, "{} {{\n  switch (Inst.getOpcode()) {{", plan.deprecation_signature());
        for (instruction, deprecation) in plan.instructions.all().iter().zip(&plan.deprecations) {
            if let Some(Deprecation::Predicate(name)) = deprecation {
                let opcode = Qualified(instruction.namespace, instruction.name);
                wln!(out, "  case {opcode}: return get{name}DeprecationInfo(Inst, STI, Info);");
            }
        }
        wln!(out, "  }}\n  return false;\n}}\n");
    } else if plan.has_deprecation_functions() {
        let declaration = format!("MCInstrInfo::ComplexDeprecationPredicate {t}InstrComplexDeprecationInfos");
        by_opcode(plan, &declaration, out, |out, opcode| match &plan.deprecations[opcode] {
            Some(Deprecation::Predicate(name)) => w!(out, "&get{name}DeprecationInfo"),
            _ => out.push_str("nullptr"),
        });
    }
}

fn classes_by_mode<'r>(plan: &Plan<'_, 'r>, job: &Job<'_, 'r>, out: &mut CppWriter) -> Result<()> {
    let modes = job.models.hw_modes()?;
    wln!(out, "// -1 where a choice does not list the mode.\n{} = {{", plan.class_table_declaration());
    for mode in modes.ids() {
        wln!(out, "  {{ // {}", cpp_writer::Comment(modes.name(mode)));
        for &choice in &plan.classes_by_mode {
            match modes.choices(choice).iter().find(|entry| entry.0 == mode) {
                Some(&(_, class)) => wln!(out, "    {}RegClassID, // {choice}", Qualified::of(class)?),
                None => wln!(out, "    -1, // {choice}"),
            }
        }
        wln!(out, "  }},");
    }
    wln!(out, "}};\n");
    Ok(())
}
