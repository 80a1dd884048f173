//! tdforge with one more action, which writes each instruction's fixed bits for a simulator:
//!
//!     cargo run -- -gen-opcode-masks -I .. ../wren/Wren.td

use std::fmt::Write;

use tdforge::{Action, Job, Result};

fn opcode_masks(job: &Job, out: &mut String) -> Result<()> {
    let records = job.records();
    writeln!(out, "// OPCODE(name, mask, match, operands) for {}.", records.target()?)?;
    for instruction in records.instructions()? {
        let Some(encoding) = instruction.encoding()? else { continue };
        if encoding.width > 64 {
            return Err(instruction.record().error(format!("`{instruction}` is too wide for the simulator")));
        }
        let operands = instruction.operands().len();
        writeln!(out, "OPCODE({instruction}, {:#x}, {:#x}, {operands})", encoding.mask, encoding.r#match)?;
    }
    Ok(())
}

tdforge::main!(Action::new("gen-opcode-masks", "The fixed bits of each instruction", opcode_masks));
