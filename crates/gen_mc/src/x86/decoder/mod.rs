//! `-gen-disassembler` for X86, whose decoder is written by hand around these tables.

mod context;
mod operands;
mod tables;

use cpp_writer::{CppWriter, put, w, wln};
use gen_api::Job;
use indexmap::IndexSet;
use llvm_model::instructions::Instruction;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_source::{Result, collect_all};

use super::format;
use context::Contexts;
use operands::{MOST_OPERANDS, NO_OPERANDS, Specifiers};
use tables::{Builder, Decision, MAP_COUNT, Tables};

const MAP_NAMES: [&str; MAP_COUNT] = [
    "OneByte",
    "TwoByte",
    "ThreeByte38",
    "ThreeByte3A",
    "XOP8",
    "XOP9",
    "XOPA",
    "3DNow",
    "Map4",
    "Map5",
    "Map6",
    "Map7",
];

/// The maps that hold most instructions come first.
const DENSE_MAPS: usize = 4;

pub fn generate(job: &Job, out: &mut CppWriter) -> Result<()> {
    let (instructions, own) = (job.models.instructions()?, format::instructions(job)?);
    let contexts = Contexts::new(job.compiled_in.x86_contexts.as_ref())?;
    let mut specifiers = vec![NO_OPERANDS; own.last().map_or(0, |last| last.opcode.index() + 1)];
    let mut builder = Builder::new(&contexts, instructions);
    collect_all(own.iter().filter(|instruction| instruction.is_decoded()).map(|instruction| {
        specifiers[instruction.opcode.index()] = operands::specifiers(instruction)?;
        builder.add(instruction)
    }))?;

    write_specifiers(out, &specifiers, instructions.all());
    write_contexts(out, &contexts);
    let pages = write_decisions(out, builder.finish(), instructions.all());
    let whole_maps = if job.release.shares_sparse_x86_maps() { DENSE_MAPS } else { MAP_NAMES.len() };
    let (whole, sparse) = pages.split_at(whole_maps * contexts.names.len());
    out.reserve(pages.iter().flatten().count() * 256 * 32);
    write_maps(out, whole, &contexts);
    if !sparse.is_empty() {
        write_sparse_maps(out, sparse, &contexts);
    }
    Ok(())
}

fn write_specifiers(out: &mut CppWriter, specifiers: &[Specifiers], instructions: &[Instruction]) {
    let mut sets: IndexSet<&Specifiers, FxBuildHasher> = IndexSet::default();
    let numbers: Vec<usize> = specifiers.iter().map(|set| sets.insert_full(set).0).collect();
    wln!(out, "static const struct OperandSpecifier x86OperandSets[][{MOST_OPERANDS}] = {{");
    for (number, set) in sets.iter().enumerate() {
        put!(out, "  { // ", number, "\n");
        set.iter()
            .for_each(|(encoding, kind)| put!(out, "    { ENCODING_", encoding, ", TYPE_", kind, " },\n"));
        out.push_str("  },\n");
    }
    wln!(out, "}};\n\n// By opcode number: an index into x86OperandSets.");
    wln!(
        out,
        "static const struct InstructionSpecifier x86DisassemblerInstrSpecifiers[{}] = {{",
        numbers.len()
    );
    for (number, instruction) in numbers.iter().zip(instructions) {
        put!(out, "  { ", number, " }, // ", instruction.name, "\n");
    }
    wln!(out, "}};\n");
}

fn write_contexts(out: &mut CppWriter, contexts: &Contexts) {
    wln!(out, "// By mask of ATTR_ bits.\nstatic const uint8_t x86DisassemblerContexts[65536] = {{");
    for first in (0..=u16::MAX).step_by(4) {
        out.push(' ');
        for attributes in first..=first + 3 {
            let index = contexts.index(context::of_attributes(attributes)).expect("every mask has a context");
            put!(out, " ", contexts.names[index], ",");
        }
        put!(out, " // ", first, "\n");
    }
    wln!(out, "}};\n");
}

/// The shortest of the decoder's five ways to store a decision: its name, and the entries to store.
fn condense(decision: &Decision, entries: &mut Vec<u16>) -> &'static str {
    let uniform = |part: &[u16]| part[1..] == part[..part.len() - 1];
    let (memory, register) = decision.split_at(0xC0);
    entries.clear();
    if uniform(decision) {
        entries.push(decision[0]);
        "MODRM_ONEENTRY"
    } else if uniform(memory) && uniform(register) {
        entries.extend([memory[0], register[0]]);
        "MODRM_SPLITRM"
    } else if !memory[..64].chunks(8).all(uniform) || memory[64..] != memory[..128] {
        entries.extend(decision);
        "MODRM_FULL"
    } else if register.chunks(8).all(uniform) {
        entries.extend(memory[..64].iter().chain(register).step_by(8));
        "MODRM_SPLITREG"
    } else {
        entries.extend(memory[..64].iter().step_by(8).chain(register));
        "MODRM_SPLITMISC"
    }
}

/// For each opcode of a page: how its decision is stored, and where in `modRMTable`.
type StoredPage = Vec<(&'static str, usize)>;

/// Writes `modRMTable`, and frees each page once it is stored.
fn write_decisions(
    out: &mut CppWriter,
    tables: Tables,
    instructions: &[Instruction],
) -> Vec<Option<StoredPage>> {
    let (mut offsets, mut next): (FxHashMap<Vec<u16>, usize>, usize) = (FxHashMap::default(), 1);
    let mut entries = Vec::new();
    wln!(out, "static const InstrUID modRMTable[] = {{\n  0x0, // No instruction.");
    let mut store = |decision: &Option<Box<Decision>>| {
        let Some(decision) = decision else { return ("MODRM_ONEENTRY", 0) };
        let layout = condense(decision, &mut entries);
        if let Some(&offset) = offsets.get(&entries) {
            return (layout, offset);
        }
        offsets.insert(entries.clone(), next);
        for &id in &entries {
            w!(out, "  {id:#x}");
            put!(
                out,
                ", // ",
                next,
                ": ",
                if id == 0 { "none" } else { instructions[usize::from(id)].name },
                "\n"
            );
            next += 1;
        }
        (layout, next - entries.len())
    };
    let pages = tables.pages.into_iter().map(|page| Some(page?.iter().map(&mut store).collect())).collect();
    wln!(out, "  0x0\n}};\n");
    pages
}

fn write_maps(out: &mut CppWriter, pages: &[Option<StoredPage>], contexts: &Contexts) {
    for (name, pages) in MAP_NAMES.iter().zip(pages.chunks(contexts.names.len())) {
        wln!(out, "static const struct ContextDecision x86Disassembler{name}Opcodes = {{{{");
        contexts.names.iter().zip(pages).for_each(|(name, page)| write_page(out, name, page));
        out.push_str("}};\n\n");
    }
}

/// Stores each distinct page once, and for each map and context the number of its page.
fn write_sparse_maps(out: &mut CppWriter, pages: &[Option<StoredPage>], contexts: &Contexts) {
    let mut distinct: IndexSet<&Option<StoredPage>, FxBuildHasher> = IndexSet::default();
    let numbers: Vec<usize> = pages.iter().map(|page| distinct.insert_full(page).0).collect();
    wln!(out, "static const struct OpcodeDecision x86DisassemblerSparseOpcodeDecisions[] = {{");
    distinct.iter().enumerate().for_each(|(number, page)| write_page(out, &number.to_string(), page));
    wln!(out, "}};\n\nstatic const uint16_t x86DisassemblerSparseOpcodeDecisionIndices[][IC_max] = {{");
    for (map, numbers) in MAP_NAMES[DENSE_MAPS..].iter().zip(numbers.chunks(contexts.names.len())) {
        put!(out, "  { // ", map, "\n");
        contexts
            .names
            .iter()
            .zip(numbers)
            .for_each(|(name, number)| put!(out, "    ", number, ", // ", name, "\n"));
        out.push_str("  },\n");
    }
    out.push_str("};\n");
}

fn write_page(out: &mut CppWriter, label: &str, page: &Option<StoredPage>) {
    let Some(page) = page else { return put!(out, "  {}, // ", label, "\n") };
    put!(out, "  {{ // ", label, "\n");
    for (line, cells) in page.chunks(4).enumerate() {
        out.push_str("   ");
        cells.iter().for_each(|(layout, offset)| put!(out, " {", layout, ", ", offset, "},"));
        let digit = |value: usize| char::from(b"0123456789abcdef"[value]);
        put!(out, " // From 0x", digit(line / 4), digit(line % 4 * 4), "\n");
    }
    out.push_str("  }},\n");
}
