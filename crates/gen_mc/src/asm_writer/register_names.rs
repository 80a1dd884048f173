//! `getRegisterName`.

use cpp_writer::{CppWriter, SequenceTable, put, unsigned_type_for, wln};
use gen_api::Job;
use llvm_model::registers::{Qualified, Register};
use llvm_model::writer::register_name;
use td_records::Record;
use td_source::{Result, collect_all, text};

use super::Writer;

pub(super) fn write(job: &Job, writer: &Writer, out: &mut CppWriter) -> Result<()> {
    let (registers, class) = (job.models.registers()?.all(), &writer.class);
    let spellings = job.records.defs_of_optional("RegAltNameIndex");
    let index_parameter = if spellings.len() > 1 { ", unsigned AltIdx" } else { "" };
    wln!(out, "const char *{class}::getRegisterName(MCRegister Reg{index_parameter}) {{");
    wln!(out, "  unsigned RegNo = Reg.id();");
    wln!(out, "  assert(RegNo >= 1 && RegNo <= {} && \"not a register of this target\");", registers.len());
    if spellings.len() <= 1 {
        write_names(job, out, registers, None)?;
        wln!(out, "  return AsmStrs+RegAsmOffset[RegNo-1];\n}}\n");
        return Ok(());
    }

    spellings.iter().try_for_each(|&spelling| write_names(job, out, registers, Some(spelling)))?;
    let namespace = registers.first().map_or("", |first| first.namespace);
    wln!(out, "  switch (AltIdx) {{\n  default: llvm_unreachable(\"not a RegAltNameIndex\");");
    for spelling in spellings {
        let name = format!("AsmStrs{spelling}+RegAsmOffset{spelling}[RegNo-1]");
        wln!(out, "  case {}:", Qualified(namespace, spelling.name()));
        match spelling.optional_def("FallbackRegAltNameIndex")? {
            Some(fallback) => {
                let fallback = Qualified(namespace, fallback.name());
                wln!(out, "    if (!*({name}))\n      return getRegisterName(RegNo, {fallback});");
            }
            None => wln!(out, "    assert(*({name}) && \"the register has no name of this kind\");"),
        }
        wln!(out, "    return {name};");
    }
    wln!(out, "  }}\n}}\n");
    Ok(())
}

fn write_names<'r>(
    job: &Job,
    out: &mut CppWriter,
    registers: &[Register<'r>],
    spelling: Option<Record<'r>>,
) -> Result<()> {
    let names =
        collect_all(registers.iter().map(|register| register_name(register, spelling).map(text::to_bytes)))?;
    let strings = SequenceTable::of_strings(names.iter().map(|name| &**name));
    let suffix = spelling.map_or("", Record::name);
    strings.write_strings(
        out,
        &format!("  static const char AsmStrs{suffix}[]"),
        job.options.long_string_literals,
        job.release,
    );
    wln!(
        out,
        "  static const {} RegAsmOffset{suffix}[] = {{",
        unsigned_type_for(strings.len().saturating_sub(1))
    );
    for first in (0..names.len()).step_by(16) {
        out.push_str("   ");
        (first..names.len().min(first + 16)).for_each(|at| put!(out, " ", strings.offset(at), ","));
        out.push('\n');
    }
    wln!(out, "  }};\n");
    Ok(())
}
