//! The encoder for targets whose `Inst` fields are bits.

use std::collections::BTreeSet;
use std::sync::Arc;

use cpp_writer::{CppWriter, put, w, wln};
use gen_api::Job;
use llvm_model::encodings::{BitRange, Encodings, Piece, WideBits};
use llvm_model::hw_modes::{ByHwMode, HwModeId, HwModes};
use llvm_model::instructions::{Instruction, SlotRef};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use td_records::{Field, Record};
use td_source::{Error, Result, collect_all};

use super::{Arms, write_signature};

/// One operand's pieces, lowest first.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Placement<'r> {
    name: &'r str,
    flat: usize,
    encoder: &'r str,
    pieces: SmallVec<[Piece<'r>; 1]>,
}

/// How an instruction's operands get into its bits.
#[derive(PartialEq, Eq, Hash)]
struct Recipe<'r> {
    by_mode: bool,
    placements: ByHwMode<Vec<Placement<'r>>>,
    post_encoder: &'r str,
}

impl<'r> Recipe<'r> {
    /// A piece that takes more than the lowest `bits` of its operand.
    fn reading_past(&self, bits: usize) -> Option<Piece<'r>> {
        let placements = self.placements.entries().iter().flat_map(|entry| &entry.1);
        placements
            .flat_map(|placement| &placement.pieces)
            .copied()
            .find(|piece| piece.from + piece.width > bits)
    }
}

struct Row {
    fixed_ones: ByHwMode<WideBits>,
    recipe: usize,
}

struct Planner<'a, 'r> {
    encodings: &'a Encodings,
    modes: &'a HwModes<'r>,
    post_encoder: Field,
    recipes: indexmap::IndexSet<Recipe<'r>, rustc_hash::FxBuildHasher>,
    /// Instructions that agree on these have one recipe.
    seen: FxHashMap<RecipeKey<'r>, usize>,
    width: usize,
}

/// The operand list's address, the order of the record's fields, the post-encoder and the pieces.
type RecipeKey<'r> = (usize, u32, &'r str, SmallVec<[Piece<'r>; 8]>);

/// An instruction with its row.
type Planned<'a, 'r> = (&'a Instruction<'r>, Row);

type OpcodeArms<'a, 'r> = Arms<&'a Instruction<'r>>;

impl<'r> Planner<'_, 'r> {
    /// The encoder holds an operand in 64 bits, or in as many as the widest encoding has.
    fn check_operand_widths(&self, planned: &[Planned]) -> Result<()> {
        let limit = self.width.max(64);
        let overflows: Vec<_> = self.recipes.iter().map(|recipe| recipe.reading_past(limit)).collect();
        let error = |(Instruction { def, .. }, row): &Planned| {
            let Piece { name, from, width, .. } = overflows[row.recipe]?;
            let encodes = format!("`{def}` encodes bit {} of `${name}`", from + width - 1);
            Some(def.field_error(
                "Inst",
                format!("{encodes}, but the encoder holds only {limit} bits of an operand"),
            ))
        };
        Error::if_any(planned.iter().filter_map(error).collect())
    }

    /// The modes in which some instruction has an encoding of its own.
    fn used_modes(&self) -> BTreeSet<HwModeId> {
        let by_mode = self.recipes.iter().filter(|recipe| recipe.by_mode);
        by_mode.flat_map(|recipe| recipe.placements.entries().iter().map(|(mode, _)| *mode)).collect()
    }

    fn row(&mut self, instruction: &Instruction<'r>) -> Result<Row> {
        let post_encoder = instruction.def.string(self.post_encoder)?;
        if let Some(encodings) = self.encodings.by_mode(self.modes, instruction)? {
            let (mut fixed_ones, mut placements) = (ByHwMode::default(), ByHwMode::default());
            for &(mode, encoding) in encodings.entries() {
                let layout = self.encodings.fixed_layout(encoding)?;
                self.width = self.width.max(layout.pattern.width);
                placements.insert_if_absent(mode, place(instruction, encoding, &layout.pieces)?);
                fixed_ones.insert_if_absent(mode, layout.pattern.ones);
            }
            let recipe = self.recipes.insert_full(Recipe { by_mode: true, placements, post_encoder }).0;
            return Ok(Row { fixed_ones, recipe });
        }
        let (def, operands) = (instruction.def, Arc::as_ptr(&instruction.operands).addr());
        let layout = self.encodings.fixed_layout(def)?;
        self.width = self.width.max(layout.pattern.width);
        let key = (operands, def.layout_number(), post_encoder, layout.pieces);
        let recipe = match self.seen.get(&key) {
            Some(&recipe) => recipe,
            None => {
                let placements = ByHwMode::uniform(place(instruction, def, &key.3)?);
                let recipe = self.recipes.insert_full(Recipe { by_mode: false, placements, post_encoder }).0;
                *self.seen.entry(key).or_insert(recipe)
            }
        };
        Ok(Row { fixed_ones: ByHwMode::uniform(layout.pattern.ones), recipe })
    }
}

/// Groups the pieces by operand, in the order in which the encoding declares its fields.
fn place<'r>(
    instruction: &Instruction<'r>,
    encoding: Record<'r>,
    pieces: &[Piece<'r>],
) -> Result<Vec<Placement<'r>>> {
    let mut ordered: SmallVec<[(usize, Piece); 16]> = SmallVec::new();
    for &piece in pieces {
        let declared = encoding.field_entry(piece.name).filter(|(_, field)| !field.may_stay_open);
        ordered.extend(declared.map(|(position, _)| (position, piece)));
    }
    ordered.sort_by_key(|&(position, _)| position);
    let operands = &instruction.operands;
    collect_all(ordered.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let name = group[0].1.name;
        let at: SlotRef = operands.find(name).ok_or_else(|| {
            let error = operands.unknown(instruction.def, "Inst", name);
            error
                .note(encoding.field_span(name), format!("give `{name}` a value, or an operand of that name"))
        })?;
        let pieces = group.iter().map(|&(_, piece)| piece).collect();
        Ok(Placement { name, flat: operands.flat(at), encoder: operands.slot(at).encoder_method, pieces })
    }))
}

pub fn generate(job: &Job, out: &mut CppWriter) -> Result<()> {
    let (target, instructions, modes) =
        (job.models.target()?.name, job.models.instructions()?, job.models.hw_modes()?);
    let mut planner = Planner {
        encodings: job.models.encodings()?,
        modes,
        post_encoder: job.records.field("PostEncoderMethod"),
        recipes: Default::default(),
        seen: FxHashMap::default(),
        width: 0,
    };
    let rows = collect_all(instructions.real().iter().map(|instruction| planner.row(instruction)))?;
    let printer =
        Printer { modes, width: planner.width, wide: planner.width > 64, words: planner.width.div_ceil(64) };

    let planned: Vec<Planned> = instructions.real().iter().zip(rows).collect();
    planner.check_operand_widths(&planned)?;
    let (encode, offsets) = printer.arms(&planner, &planned);

    write_signature(out, target, printer.wide);
    printer.write_fixed_bits(out, &planner, &planned);
    printer.write_start(out, instructions.all().len() - planned.len());
    encode.write_by_opcode(out);
    out.push_str(if printer.wide { "  Inst = Value;\n}\n\n" } else { "  return Value;\n}\n\n" });
    out.section("GET_OPERAND_BIT_OFFSET", |out| write_offset_function(out, target, &offsets));
    Ok(())
}

fn write_offset_function(out: &mut CppWriter, target: &str, offsets: &OpcodeArms) {
    wln!(out, "// The lowest bit of the instruction that holds a part of the operand.");
    wln!(out, "uint32_t {target}MCCodeEmitter::getOperandBitOffset(const MCInst &MI,");
    wln!(out, "    unsigned OpNum,\n    const MCSubtargetInfo &STI) const {{\n  switch (MI.getOpcode()) {{");
    offsets.write_by_opcode(out);
    wln!(out, "  reportUnsupportedOperand(MI, OpNum);\n}}");
}

const READ_MODE: &str = "      unsigned HwMode = STI.getHwMode(MCSubtargetInfo::HwMode_EncodingInfo);\n";
const MODE_SWITCH: &str =
    "      switch (HwMode) {\n      default: llvm_unreachable(\"no encoding in this hardware mode\");";

struct Printer<'a, 'r> {
    modes: &'a HwModes<'r>,
    width: usize,
    /// Whether the bits are an `APInt`.
    wide: bool,
    words: usize,
}

impl Printer<'_, '_> {
    /// The arms of the switch that encodes operands, and of the one that gives their offsets.
    fn arms<'i, 'd>(
        &self,
        planner: &Planner,
        planned: &[Planned<'i, 'd>],
    ) -> (OpcodeArms<'i, 'd>, OpcodeArms<'i, 'd>) {
        let (mut encode, mut offsets) = (Arms::new(), Arms::new());
        let arms_of = |recipe| (encode.arm(&self.encode_arm(recipe)), offsets.arm(&offset_arm(recipe)));
        let by_recipe: Vec<_> = planner.recipes.iter().map(arms_of).collect();
        for (instruction, row) in planned {
            let (encode_arm, offset_arm) = by_recipe[row.recipe];
            encode.labels[encode_arm].push(*instruction);
            offsets.labels[offset_arm].push(*instruction);
        }
        (encode, offsets)
    }

    /// A table for each mode, with the bits of each instruction that no operand changes.
    fn write_fixed_bits(&self, out: &mut CppWriter, planner: &Planner, planned: &[Planned]) {
        let used = planner.used_modes();
        for &mode in BTreeSet::from([HwModeId::DEFAULT]).union(&used) {
            wln!(out, "  static const uint64_t {}[] = {{", self.table_name(mode));
            for (instruction, row) in planned {
                let by_mode = planner.recipes[row.recipe].by_mode;
                let ones = row.fixed_ones.exactly(if by_mode { mode } else { HwModeId::DEFAULT });
                out.push_str("   ");
                for word in 0..self.words.max(1) {
                    put!(out, " UINT64_C(", ones.map_or(0, |ones| ones.word(word)), "),");
                }
                put!(out, " // ", instruction.name, "\n");
            }
            if planned.is_empty() {
                out.push_str("    UINT64_C(0) // The target has nothing to encode.\n");
            }
            out.push_str("  };\n");
        }
        if !used.is_empty() {
            out.push_str("  const uint64_t *InstBitsByHw;\n");
        }
    }

    fn table_name(&self, mode: HwModeId) -> String {
        self.modes.def(mode).map_or("InstBits".into(), |mode| format!("InstBits_{mode}"))
    }

    fn write_start(&self, out: &mut CppWriter, first_opcode: usize) {
        let Printer { width, words, .. } = self;
        wln!(out, "  constexpr unsigned FirstSupportedOpcode = {first_opcode};\n");
        wln!(out, "  const unsigned opcode = MI.getOpcode();");
        wln!(out, "  if (opcode < FirstSupportedOpcode)\n    reportUnsupportedInst(MI);");
        wln!(out, "  unsigned TableIndex = opcode - FirstSupportedOpcode;");
        if self.wide {
            wln!(out, "  if (Scratch.getBitWidth() != {width})\n    Scratch = Scratch.zext({width});");
            wln!(out, "  Inst = APInt({width}, ArrayRef(InstBits + TableIndex * {words}, {words}));");
            wln!(out, "  APInt &Value = Inst;\n  APInt &op = Scratch;");
        } else {
            wln!(out, "  uint64_t Value = InstBits[TableIndex];\n  uint64_t op = 0;\n  (void)op;");
        }
        wln!(out, "  switch (opcode) {{");
    }

    fn encode_arm(&self, recipe: &Recipe) -> CppWriter {
        let Printer { width, words, .. } = self;
        let mut out = CppWriter::new();
        if recipe.by_mode {
            put!(out, READ_MODE, MODE_SWITCH, " break;\n");
            for &(mode, _) in recipe.placements.entries() {
                wln!(out, "      case {}: InstBitsByHw = {}; break;", mode.0, self.table_name(mode));
            }
            wln!(out, "      }};");
            if self.wide {
                wln!(
                    out,
                    "      Inst = APInt({width}, ArrayRef(InstBitsByHw + TableIndex * {words}, {words}));"
                );
                wln!(out, "      Value = Inst;");
            } else {
                wln!(out, "      Value = InstBitsByHw[TableIndex];");
            }
        }
        for_each_mode(&mut out, recipe, |out, placements| {
            placements.iter().for_each(|placement| self.write_operand(out, placement));
            if !recipe.post_encoder.is_empty() {
                put!(out, "      Value = ", recipe.post_encoder, "(MI, Value, STI);\n");
            }
        });
        out
    }

    fn write_operand(&self, out: &mut CppWriter, placement: &Placement) {
        put!(out, "      // op: ", placement.name, "\n");
        out.push_str(if self.wide { "      op.clearAllBits();\n      " } else { "      op = " });
        match placement.encoder {
            "" => put!(out, "getMachineOpValue(MI, MI.getOperand(", placement.flat, ")"),
            encoder => put!(out, encoder, "(MI, ", placement.flat),
        }
        out.push_str(if self.wide { ", op, Fixups, STI);\n" } else { ", Fixups, STI);\n" });
        for &Piece { at, from, width, .. } in placement.pieces.iter().rev() {
            if self.wide && width > 64 {
                wln!(out, "      Value.insertBits(op.extractBits({width}, {from}), {at});");
            } else if self.wide {
                put!(out, "      Value.insertBits(op.extractBitsAsZExtValue(", width, ", ", from, "), ");
                put!(out, at, ", ", width, ");\n");
            } else {
                let mask = BitRange { low: from, width }.ones().checked_shl(from as u32).unwrap_or(0);
                w!(out, "      Value |= (op & {mask:#x})");
                if at != from {
                    put!(out, if at > from { " << " } else { " >> " }, at.abs_diff(from));
                }
                out.push_str(";\n");
            }
        }
    }
}

fn offset_arm(recipe: &Recipe) -> CppWriter {
    let mut out = CppWriter::new();
    if recipe.by_mode {
        out.push_str(READ_MODE);
    }
    for_each_mode(&mut out, recipe, |out, placements| {
        if placements.is_empty() {
            return;
        }
        out.push_str("      switch (OpNum) {\n");
        for Placement { name, flat, pieces, .. } in placements {
            put!(
                out,
                "      case ",
                flat,
                ":\n        // op: ",
                name,
                "\n        return ",
                pieces[0].at,
                ";\n"
            );
        }
        out.push_str("      }\n");
    });
    out
}

/// Writes the only mode's code, or a `switch` over the modes.
fn for_each_mode(out: &mut CppWriter, recipe: &Recipe, write: impl Fn(&mut CppWriter, &[Placement])) {
    if !recipe.by_mode {
        return recipe.placements.entries().iter().for_each(|(_, placements)| write(out, placements));
    }
    let mut arms = Arms::new();
    for (mode, placements) in recipe.placements.entries() {
        let mut code = CppWriter::new();
        write(&mut code, placements);
        arms.add(&code, mode.0);
    }
    put!(out, MODE_SWITCH, "\n");
    arms.write(out, |out, mode| put!(out, mode));
    out.push_str("      }\n");
}
