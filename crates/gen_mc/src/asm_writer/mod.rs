//! `-gen-asm-writer`: the code that prints an `MCInst` as assembly.

mod aliases;
mod commands;
mod instructions;
mod packing;
mod register_names;

use gen_api::{Job, Output};
use llvm_model::writer::WriterSettings;
use td_source::Result;

/// The selected `AsmWriter`.
struct Writer {
    /// The C++ class, with the target's name.
    class: String,
    passes_subtarget: bool,
}

impl Writer {
    fn subtarget_parameter(&self) -> &'static str {
        if self.passes_subtarget { "const MCSubtargetInfo &STI, " } else { "" }
    }

    fn subtarget_argument(&self) -> &'static str {
        if self.passes_subtarget { "STI, " } else { "" }
    }
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let target = job.models.target()?;
    let WriterSettings { def, passes_subtarget, .. } =
        WriterSettings::read(job.models, job.options.asm_writer_number)?;
    let writer =
        Writer { class: [target.name, def.string("AsmWriterClassName")?].concat(), passes_subtarget };
    let out = &mut out.main;
    out.banner("Instruction printer", job.records.input_name());
    instructions::write(job, &writer, out)?;
    register_names::write(job, &writer, out)?;
    out.section("PRINT_ALIAS_INSTR", |out| aliases::write(job, &writer, out))
}
