//! `getMnemonic` and `printInstruction`.

use cpp_writer::{CppWriter, SequenceTable, put, wln};
use gen_api::Job;
use indexmap::IndexMap;
use llvm_model::instructions::Instruction;
use llvm_model::writer::Printed;
use td_source::{Result, text};

use super::Writer;
use super::commands::{CommandId, Commands, stored_mnemonic};
use super::packing::{self, Cluster, Stage, bits_for};

pub(super) fn write(job: &Job, writer: &Writer, out: &mut CppWriter) -> Result<()> {
    let all = job.models.instructions()?.all();
    let model = job.models.writer(job.options.asm_writer_number)?;
    let (printed, commands) = (&model.printed, Commands::write(model, writer));
    let stored: Vec<_> = printed.iter().map(|its| stored_mnemonic(&its.mnemonic)).collect();
    let mnemonics: Vec<_> = stored.iter().map(|mnemonic| text::to_bytes(mnemonic)).collect();
    let strings = SequenceTable::of_strings(mnemonics.iter().map(|mnemonic| &**mnemonic));
    // Offsets are stored plus one, so that 0 can mean "cannot be printed".
    let mnemonic_bits = bits_for((0..printed.len()).map(|at| strings.offset(at)).max().unwrap_or(0) + 2);
    let packing = packing::pack(&commands, mnemonic_bits);
    let mut words = vec![0; all.len()];
    let mut first_users = vec![""; commands.lists.len()];
    for (at, its) in printed.iter().enumerate().rev() {
        words[its.opcode.index()] = packing.words[its.list] | (strings.offset(at) as u64 + 1);
        first_users[its.list] = all[its.opcode.index()].name;
    }
    let word_type = if packing.used_bits > 32 { "uint64_t" } else { "uint32_t" };

    wln!(out, "// The mnemonic, and the bits that tell printInstruction how to go on.");
    wln!(out, "std::pair<const char *, uint64_t>\n{}::getMnemonic(const MCInst &MI) const {{", writer.class);
    strings.write_strings(
        out,
        "  static const char AsmStrs[]",
        job.options.long_string_literals,
        job.release,
    );
    write_words(out, &words, packing.used_bits, word_type, all);
    wln!(out, "  if (Bits == 0)\n    return {{nullptr, Bits}};");
    wln!(out, "  return {{AsmStrs+(Bits & {})-1, Bits}};\n}}\n", (1u64 << mnemonic_bits) - 1);

    wln!(out, "LLVM_NO_PROFILE_INSTRUMENT_FUNCTION");
    let (class, subtarget) = (&writer.class, writer.subtarget_parameter());
    wln!(
        out,
        "void {class}::printInstruction(const MCInst *MI, uint64_t Address, {subtarget}raw_ostream &O) {{"
    );
    wln!(out, "  O << \"\\t\";\n  auto MnemonicInfo = getMnemonic(*MI);\n  O << MnemonicInfo.first;");
    wln!(out, "  {word_type} Bits = MnemonicInfo.second;");
    wln!(out, "  assert(Bits != 0 && \"this instruction has no assembly string\");\n");
    for stage in &packing.stages {
        write_stage(out, stage, &commands, &first_users);
    }
    let clusters = packing::cluster(printed.iter().map(|its| packing.rests[its.list]));
    if !clusters.is_empty() {
        wln!(out, "  // The bits have run out, so the opcode decides the rest.");
        wln!(out, "  switch (MI->getOpcode()) {{\n  default: llvm_unreachable(\"already printed in full\");");
        clusters.iter().for_each(|cluster| write_cluster(out, cluster, &commands, printed, all));
        wln!(out, "  }}");
    }
    wln!(out, "}}\n");
    Ok(())
}

/// Splits the words over tables of 32, 16 and 8 bits, and puts one back together.
fn write_words(out: &mut CppWriter, words: &[u64], used_bits: u32, word_type: &str, all: &[Instruction]) {
    let cast = if used_bits > 32 { "(uint64_t)" } else { "" };
    let (mut joining, mut shift, mut table) = (CppWriter::new(), 0, 0);
    while shift < used_bits {
        let width = 8 << (used_bits - shift).div_ceil(8).ilog2().min(2);
        wln!(out, "  static const uint{width}_t OpInfo{table}[] = {{");
        for (word, instruction) in words.iter().zip(all) {
            put!(out, "    ", word >> shift & ((1 << width) - 1), "U, // ", instruction.name, "\n");
        }
        wln!(out, "  }};\n");
        wln!(joining, "  Bits |= {cast}OpInfo{table}[MI.getOpcode()] << {shift};");
        shift += width;
        table += 1;
    }
    put!(out, "  ", word_type, " Bits = 0;\n", *joining);
}

fn write_stage(out: &mut CppWriter, stage: &Stage, commands: &Commands, first_users: &[&str]) {
    let write_choice = |out: &mut CppWriter, choice: usize| {
        let (run, list) = stage.choices[choice];
        put!(out, "    // As in ", first_users[list], ".\n");
        run.iter().for_each(|&command| put!(out, "    ", commands.code(command), "\n"));
    };
    let field = format!("(Bits >> {}) & {}", stage.shift, (1u64 << stage.bits) - 1);
    match stage.choices.len() {
        1 => write_choice(out, 0),
        2 => {
            wln!(out, "  if ({field}) {{");
            write_choice(out, 1);
            wln!(out, "  }} else {{");
            write_choice(out, 0);
            wln!(out, "  }}");
        }
        count => {
            wln!(out, "  switch ({field}) {{\n  default: llvm_unreachable(\"no such way to go on\");");
            for choice in 0..count {
                wln!(out, "  case {choice}:");
                write_choice(out, choice);
                wln!(out, "    break;");
            }
            wln!(out, "  }}");
        }
    }
    wln!(out);
}

fn write_cluster(
    out: &mut CppWriter,
    cluster: &Cluster,
    commands: &Commands,
    printed: &[Printed],
    all: &[Instruction],
) {
    let write_label = |out: &mut CppWriter, indent: &str, member: usize| {
        let instruction = &all[printed[member].opcode.index()];
        put!(out, indent, "case ", instruction.namespace, "::", instruction.name, ":\n");
    };
    cluster.members.iter().for_each(|&(member, _)| write_label(out, "  ", member));
    for (position, &command) in cluster.members[0].1.iter().enumerate() {
        if cluster.varying != Some(position) {
            put!(out, "    ", commands.code(command), "\n");
            continue;
        }
        let mut arms: IndexMap<CommandId, Vec<usize>, rustc_hash::FxBuildHasher> = IndexMap::default();
        cluster
            .members
            .iter()
            .for_each(|&(member, rest)| arms.entry(rest[position]).or_default().push(member));
        wln!(
            out,
            "    switch (MI->getOpcode()) {{\n    default: llvm_unreachable(\"not one of the cases above\");"
        );
        for (command, members) in arms {
            members.into_iter().for_each(|member| write_label(out, "    ", member));
            put!(out, "      ", commands.code(command), "\n      break;\n");
        }
        wln!(out, "    }}");
    }
    wln!(out, "    break;");
}
