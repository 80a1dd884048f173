//! `-gen-emitter`: `getBinaryCodeForInstr`, which turns an `MCInst` into bits.

mod fixed;
mod variable;

use cpp_writer::{CppWriter, put};
use gen_api::{Job, Output};
use llvm_model::instructions::Instruction;
use rustc_hash::FxHashMap;
use td_source::Result;

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    out.main.banner("Instruction encoder", job.records.input_name());
    if job.models.encodings()?.variable_length {
        variable::generate(job, &mut out.main)
    } else {
        fixed::generate(job, &mut out.main)
    }
}

/// The arms of a `switch`. Labels with the same code share an arm, and arms are ordered by their text, blanks and
/// comments included.
struct Arms<Label> {
    by_code: FxHashMap<String, usize>,
    labels: Vec<Vec<Label>>,
}

impl<Label> Arms<Label> {
    fn new() -> Self {
        Arms { by_code: FxHashMap::default(), labels: Vec::new() }
    }

    /// The index of the arm with this code.
    fn arm(&mut self, code: &str) -> usize {
        self.by_code.get(code).copied().unwrap_or_else(|| {
            self.by_code.insert(code.into(), self.labels.len());
            self.labels.push(Vec::new());
            self.labels.len() - 1
        })
    }

    fn add(&mut self, code: &str, label: Label) {
        let arm = self.arm(code);
        self.labels[arm].push(label);
    }

    fn write(&self, out: &mut CppWriter, write_label: impl Fn(&mut CppWriter, &Label)) {
        let mut arms: Vec<_> = self.by_code.iter().collect();
        arms.sort_unstable();
        for (code, &arm) in arms {
            out.join(&self.labels[arm], "\n", |out, label| {
                out.push_str("    case ");
                write_label(out, label);
                out.push(':');
            });
            put!(out, " {\n", code, "      break;\n    }\n");
        }
    }
}

impl Arms<&Instruction<'_>> {
    /// Writes the arms and closes the `switch`.
    fn write_by_opcode(&self, out: &mut CppWriter) {
        self.write(out, |out, instruction| put!(out, instruction.namespace, "::", instruction.name));
        out.push_str("  default:\n    reportUnsupportedInst(MI);\n  }\n");
    }
}

fn write_signature(out: &mut CppWriter, target: &str, wide: bool) {
    let (result, buffers) =
        if wide { ("void", "    APInt &Inst,\n    APInt &Scratch,\n") } else { ("uint64_t", "") };
    put!(out, result, " ", target, "MCCodeEmitter::getBinaryCodeForInstr(const MCInst &MI,\n");
    put!(
        out,
        "    SmallVectorImpl<MCFixup> &Fixups,\n",
        buffers,
        "    const MCSubtargetInfo &STI) const {\n"
    );
}
