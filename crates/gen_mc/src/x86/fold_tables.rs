//! `-gen-x86-fold-tables`: pairs each instruction on registers with the one that takes a memory operand instead.

use std::collections::BTreeMap;

use cpp_writer::{CppWriter, put, wln};
use gen_api::{Job, Output};
use llvm_model::instructions::{Flag, Instruction, Instructions, OpcodeId};
use rustc_hash::FxHashMap;
use td_source::Result;

use super::exceptions::Exceptions;
use super::fold_flags::FoldFlags;
use super::format::{self, Format, MAP4, Scheme, X86Instruction, form};
use super::operand::{Shape, Shapes};

/// Parts of the names of instructions that need an aligned address, and of SSE ones that do not.
const ALIGNED: [&str; 6] = ["MOVDQA", "MOVAPS", "MOVAPD", "MOVNTPS", "MOVNTPD", "MOVNTDQ"];
const UNALIGNED: [&str; 7] =
    ["MOVDQU", "MOVUPS", "MOVUPD", "PCMPESTRM", "PCMPESTRI", "PCMPISTRM", "PCMPISTRI"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Table {
    /// The tied first operand is both loaded and stored.
    TwoAddress,
    /// By the index of the operand that moves to memory.
    Plain(usize),
    Broadcast(usize),
}

#[derive(Clone, Copy)]
enum Origin {
    Matched,
    Broadcast,
    Listed(FoldFlags),
}

/// What a register form and its memory form have in common.
#[derive(PartialEq, Eq, Hash)]
struct Family {
    format: Format,
    mnemonic: String,
    prefixes: [bool; 3],
}

struct Planner<'a, 'r> {
    instructions: &'a Instructions<'r>,
    shapes: Shapes<'r>,
    /// By table and register form: the memory form and its flags.
    rows: BTreeMap<(Table, OpcodeId), (OpcodeId, FoldFlags)>,
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (all, exceptions) = (format::instructions(job)?, Exceptions::load(job)?);
    let instructions = job.models.instructions()?;
    let mut planner = Planner { instructions, shapes: Shapes::new(&all)?, rows: BTreeMap::new() };

    let variant = format::syntax_variant(job)?;
    let prefix_fields =
        ["hasEVEX_RC", "hasLockPrefix", "hasNoTrackPrefix"].map(|name| job.records.field(name));
    // The register forms that are still free, for plain and for broadcast folding.
    let mut families: FxHashMap<Family, [Vec<&X86Instruction>; 2]> = FxHashMap::default();
    let mut memory_forms = Vec::new();
    let foldable = all.iter().filter(|its| may_fold(its) && !exceptions.no_fold.contains(&its.opcode));
    for instruction in foldable.clone() {
        let is_memory = instruction.format.form < form::DEST_REG;
        let form = instruction.format.form + if is_memory { form::MEM_TO_REG } else { 0 };
        let [rounding, lock, no_track] = prefix_fields.map(|field| instruction.def.bit(field));
        let family = Family {
            format: Format {
                form,
                displacement_scale: 0,
                rex2: false,
                explicit_evex: false,
                b: false,
                u: false,
                force_disassemble: false,
                ..instruction.format
            },
            mnemonic: instruction.mnemonic(variant)?,
            prefixes: [rounding?, lock?, no_track?],
        };
        if is_memory {
            memory_forms.push((instruction, family));
        } else {
            families.entry(family).or_default().iter_mut().for_each(|free| free.push(instruction));
        }
    }
    for (memory, family) in memory_forms {
        let Some([plain, broadcast]) = families.get_mut(&family) else { continue };
        let plain_fits = |its: &Format| !(its.b || memory.format.b) || its.map == MAP4;
        planner.claim(plain, memory, Origin::Matched, plain_fits)?;
        if memory.format.b && (memory.name.contains("mb") || memory.name.contains("mib")) {
            planner.claim(broadcast, memory, Origin::Broadcast, |its| !its.b)?;
        }
    }
    for &(register, memory, flags) in &exceptions.fold {
        planner.add(&instructions[register], &instructions[memory], Origin::Listed(flags))?;
    }

    out.main.banner("X86 memory folding tables", job.records.input_name());
    planner.write(&mut out.main);
    if job.release.lists_unfoldable_masked_loads() {
        let out = &mut out.main;
        wln!(out, "// A load with the same mask may not be folded into these.");
        wln!(out, "static const unsigned NonFoldableWithSameMaskTable[] = {{");
        foldable
            .filter(|its| exceptions.moves_lanes(its.name))
            .for_each(|its| put!(out, "  X86::", its.name, ",\n"));
        wln!(out, "}};");
    }
    Ok(())
}

fn may_fold(instruction: &X86Instruction) -> bool {
    let is_special = |name| matches!(name, "RST" | "RSTi" | "ptr_rc_tailcall");
    (form::DEST_MEM..=form::REG7).contains(&instruction.format.form)
        && !instruction.is(Flag::AsmParserOnly)
        && !instruction.format.is_promoted()
        && !instruction.operands.iter().any(|operand| is_special(operand.def.name()))
}

/// How many more outputs and inputs the memory form has.
fn growth(register: &Instruction, memory: &Instruction) -> (isize, isize) {
    let counts = |its: &Instruction| {
        let inputs = its.operands.inputs().len() + usize::from(its.operands.is_variadic);
        (its.operands.def_count as isize, inputs as isize)
    };
    let (before, after) = (counts(register), counts(memory));
    (after.0 - before.0, after.1 - before.1)
}

impl<'r> Planner<'_, 'r> {
    /// Pairs `memory` with the first free register form that differs from it in one operand.
    fn claim(
        &mut self,
        free: &mut Vec<&X86Instruction<'_, 'r>>,
        memory: &Instruction<'r>,
        origin: Origin,
        fits: impl Fn(&Format) -> bool,
    ) -> Result<()> {
        let Some(at) =
            free.iter().position(|its| fits(&its.format) && self.differ_in_one_operand(its, memory))
        else {
            return Ok(());
        };
        // The compiler uses the main spelling, though only the other one shares the memory form's opcode.
        let found = free.remove(at).base;
        let main = found.name.strip_suffix("_REV").or(found.name.strip_suffix("_alt"));
        self.add(main.and_then(|name| self.instructions.named(name)).unwrap_or(found), memory, origin)
    }

    fn differ_in_one_operand(&self, register: &Instruction<'r>, memory: &Instruction<'r>) -> bool {
        let skipped = usize::from(growth(register, memory) == (-1, 0));
        let pairs = register.operands[skipped..].iter().zip(memory.operands.iter());
        let mut differences = pairs.map(|(a, b)| (a.def, b.def)).filter(|(a, b)| a != b);
        let (Some((a, b)), None) = (differences.next(), differences.next()) else { return false };
        let shapes = (self.shapes.of(a), self.shapes.of(b));
        let rex_differs = a.name().contains("_NOREX") != b.name().contains("_NOREX");
        register.operands.len() - skipped >= memory.operands.len()
            && !shapes.0.clashes_with(shapes.1)
            && !(matches!(shapes, (Shape::Register(_), Shape::Register(_))) && rex_differs)
    }

    fn shapes_at(
        &self,
        register: &Instruction<'r>,
        memory: &Instruction<'r>,
        index: usize,
    ) -> (Shape<'r>, Shape<'r>) {
        let shape =
            |its: &Instruction<'r>| its.operands.get(index).map_or(Shape::Other, |it| self.shapes.of(it.def));
        (shape(register), shape(memory))
    }

    fn add(&mut self, register: &Instruction<'r>, memory: &Instruction<'r>, origin: Origin) -> Result<()> {
        let mut flags = if let Origin::Listed(flags) = origin { flags } else { FoldFlags::default() };
        let outputs = register.operands.def_count;
        let (table, index) = match growth(register, memory) {
            (-1, 0) if outputs == 1 => {
                flags.no_reverse = true;
                (Table::TwoAddress, 0)
            }
            (0, 0) => {
                let is_loaded = |&index: &usize| match self.shapes_at(register, memory, index) {
                    (Shape::Register(_), Shape::Memory(_)) => true,
                    (_, Shape::Memory(_)) => register.operands[index].def.is_a("RegClassByHwMode"),
                    _ => false,
                };
                let Some(index) = (outputs..register.operands.len().min(5)).find(is_loaded) else {
                    return Ok(());
                };
                flags.load |= index == 0;
                let broadcasts = index > 0 && matches!(origin, Origin::Broadcast);
                (if broadcasts { Table::Broadcast(index) } else { Table::Plain(index) }, index)
            }
            (-1, 1) => match self.shapes_at(register, memory, outputs - 1) {
                (Shape::Register(width), Shape::Memory(stored)) if width == stored => {
                    flags.store = true;
                    (Table::Plain(0), 0)
                }
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        if let Table::Broadcast(_) = table {
            flags.broadcast =
                memory.operands.inputs().iter().find_map(|operand| element_kind(operand.def.name()));
        } else if !matches!(origin, Origin::Listed(_)) {
            let (held, accessed) = self.shapes_at(register, memory, index);
            // Unfolding must not read more memory than the folded form does.
            flags.no_reverse |= held.size() > accessed.size() || self.is_partial_move(register, flags.store);
            flags.alignment = alignment(register, accessed.size())?;
        }
        self.rows.insert((table, register.opcode), (memory.opcode, flags));
        Ok(())
    }

    /// Whether a plain load or store could not stand in for the memory form.
    fn is_partial_move(&self, register: &Instruction, stores: bool) -> bool {
        let unmasked = register.name.strip_suffix("kz").or(register.name.strip_suffix('k'));
        let unmasked =
            unmasked.filter(|name| name.ends_with('r')).and_then(|name| self.instructions.named(name));
        unmasked.map_or(stores && register.is(Flag::MoveReg), |unmasked| unmasked.is(Flag::MoveReg))
            || register.name.contains("EXPAND")
    }

    fn write(&self, out: &mut CppWriter) {
        let tables = (0..5).map(Table::Plain).chain((1..5).map(Table::Broadcast));
        for table in std::iter::once(Table::TwoAddress).chain(tables) {
            let (name, purpose) = match table {
                Table::TwoAddress => ("Table2Addr".into(), "The tied destination moves to memory".into()),
                Table::Plain(index) => (format!("Table{index}"), format!("Operand {index} moves to memory")),
                Table::Broadcast(index) => {
                    (format!("BroadcastTable{index}"), format!("Operand {index} is broadcast"))
                }
            };
            wln!(out, "// {purpose}.\nstatic const X86FoldTableEntry {name}[] = {{");
            for (&(_, register), &(memory, flags)) in
                self.rows.range((table, OpcodeId(0))..=(table, OpcodeId(u32::MAX)))
            {
                put!(
                    out,
                    "  {X86::",
                    self.instructions[register].name,
                    ", X86::",
                    self.instructions[memory].name,
                    ", "
                );
                flags.write(out);
                out.push_str("},\n");
            }
            wln!(out, "}};\n");
        }
    }
}

fn alignment(register: &Instruction, accessed_bits: i64) -> Result<i64> {
    let mentions = |parts: &[&str]| parts.iter().any(|part| register.name.contains(part));
    if mentions(&ALIGNED) {
        return register.def.int("VectSize");
    }
    let is_sse = accessed_bits > 64 && register.def.int("OpEncBits")? == Scheme::Legacy as i64;
    Ok(if is_sse && !mentions(&UNALIGNED) { 16 } else { 0 })
}

fn element_kind(memory_type: &str) -> Option<&'static str> {
    Some(match memory_type {
        "i16mem" => "W",
        "i32mem" => "D",
        "i64mem" => "Q",
        "f16mem" => "SH",
        "f32mem" => "SS",
        "f64mem" => "SD",
        _ => return None,
    })
}
