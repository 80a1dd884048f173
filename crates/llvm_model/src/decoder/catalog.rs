//! The encodings that can be decoded, and the tables that they go in.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_records::{BitRun, Field, Record, Value};
use td_source::{Diagnostic, Error, Result};

use super::operands::{Recipe, RecipeReader};
use super::tree::EncodingId;
use super::{DecoderOptions, SharedEncodings};
use crate::Models;
use crate::encodings::{BitPattern, Encodings, Layout, WideBits};
use crate::hw_modes::HwModeId;
use crate::instructions::{Flag, Instruction, OpcodeId};
use crate::predicates::{FeatureTest, assembler_tests};

/// Bits that are not needed to recognise an instruction, but make it suspect if they are wrong.
#[derive(Clone, Copy)]
pub struct SoftFail {
    pub should_be_zero: u64,
    pub should_be_one: u64,
}

pub struct Encoding<'r> {
    /// The record with the `Inst`: the instruction, or another encoding of it.
    pub def: Record<'r>,
    pub opcode: OpcodeId,
    /// The instruction's.
    pub name: &'r str,
    pub namespace: &'r str,
    pub required: BitPattern,
    pub soft_fail: Option<SoftFail>,
    /// An index into [`Decoder::conditions`](super::Decoder::conditions).
    pub condition: Option<usize>,
    /// An index into [`Decoder::recipes`](super::Decoder::recipes).
    pub recipe: usize,
}

impl fmt::Display for Encoding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.def.name() != self.name {
            write!(f, "{}:", self.def)?;
        }
        f.write_str(self.name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableKey<'r> {
    pub width: usize,
    pub namespace: &'r str,
    pub mode: HwModeId,
}

#[derive(Default)]
pub(super) struct Catalog<'r> {
    pub encodings: Vec<Encoding<'r>>,
    pub tables: BTreeMap<TableKey<'r>, Vec<EncodingId>>,
    pub conditions: IndexSet<Vec<FeatureTest<'r>>, FxBuildHasher>,
    pub recipes: IndexSet<Recipe<'r>, FxBuildHasher>,
}

impl<'r> Catalog<'r> {
    pub fn build(models: &Models<'r>, options: DecoderOptions) -> Result<Self> {
        let mut reader = Reader::new(models, options)?;
        let mut placed = Vec::new();
        let mut errors = Vec::new();
        for (def, instruction, mode) in candidates(models)? {
            match reader.read(def, instruction) {
                Ok(Some(encoding)) => {
                    reader.catalog.encodings.push(encoding);
                    placed.push(mode);
                }
                Ok(None) => {}
                Err(error) => errors.extend(error.into_diagnostics()),
            }
        }
        Error::if_any(errors)?;

        let mut catalog = reader.catalog;
        let shared = SharedModes::new(models, options.shared_encodings)?;
        let longest = catalog.encodings.iter().map(|encoding| encoding.required.width).max();
        let common_width = longest.filter(|_| reader.encodings.variable_length);
        for ((encoding, own_mode), id) in catalog.encodings.iter().zip(placed).zip(0..) {
            let (width, namespace) = (common_width.unwrap_or(encoding.required.width), encoding.namespace);
            let modes = if own_mode.is_some() { own_mode.as_slice() } else { shared.of(namespace) };
            for &mode in modes {
                catalog.tables.entry(TableKey { width, namespace, mode }).or_default().push(id);
            }
        }
        Ok(catalog)
    }
}

/// Each record that may hold an encoding, with its instruction and the one mode that it is for, if any.
type Candidate<'a, 'r> = (Record<'r>, &'a Instruction<'r>, Option<HwModeId>);

fn candidates<'a, 'r>(models: &'a Models<'r>) -> Result<Vec<Candidate<'a, 'r>>> {
    let (instructions, encodings, modes) = (models.instructions()?, models.encodings()?, models.hw_modes()?);
    let decodable = |its: &&Instruction| !its.is(Flag::AsmParserOnly) && !its.is(Flag::CodeGenOnly);
    let mut found = Vec::new();
    for instruction in instructions.real().iter().filter(decodable) {
        match encodings.by_mode(modes, instruction)? {
            Some(defs) => {
                found.extend(defs.entries().iter().map(|&(mode, def)| (def, instruction, Some(mode))))
            }
            None => found.push((instruction.def, instruction, None)),
        }
    }
    for def in models.records().defs_of_optional("AdditionalEncoding") {
        let instruction = instructions.get(def.def("AliasOf")?).filter(decodable);
        found.extend(instruction.map(|instruction| (def, instruction, Some(HwModeId::DEFAULT))));
    }
    Ok(found)
}

/// The tables that get an encoding which is the same in all modes.
struct SharedModes<'r> {
    by_namespace: FxHashMap<&'r str, Vec<HwModeId>>,
    otherwise: Vec<HwModeId>,
}

impl<'r> SharedModes<'r> {
    fn new(models: &Models<'r>, placement: SharedEncodings) -> Result<Self> {
        let mut used = BTreeSet::new();
        for (mode, def) in models.hw_modes()?.all_choices().filter(|(_, def)| def.is_a("InstructionEncoding"))
        {
            used.insert((mode, def.string("DecoderNamespace")?));
        }
        let mut shared =
            SharedModes { by_namespace: FxHashMap::default(), otherwise: vec![HwModeId::DEFAULT] };
        match placement {
            SharedEncodings::InModesOfNamespace => {
                used.iter().for_each(|&(mode, name)| shared.by_namespace.entry(name).or_default().push(mode))
            }
            SharedEncodings::InEveryMode if !used.is_empty() => {
                shared.otherwise = used.iter().map(|&(mode, _)| mode).collect();
                shared.otherwise.dedup();
            }
            _ => {}
        }
        Ok(shared)
    }

    fn of(&self, namespace: &str) -> &[HwModeId] {
        self.by_namespace.get(namespace).unwrap_or(&self.otherwise)
    }
}

/// Whether an operand of type `bit` fills two adjacent bits, which llvm-tblgen reads as a two-bit number.
fn repeats_a_bit(def: Record, layout: &Layout) -> bool {
    layout.pieces.windows(2).any(|pair| {
        (pair[0].name, pair[0].at + 1) == (pair[1].name, pair[1].at)
            && def.get(pair[0].name).is_some_and(|field| field.as_bits().is_none())
    })
}

struct Reader<'a, 'r> {
    catalog: Catalog<'r>,
    models: &'a Models<'r>,
    encodings: &'a Encodings,
    recipes: RecipeReader<'r>,
    conditions_by_list: FxHashMap<Value<'r>, Option<usize>>,
    inst: Field,
    size: Field,
    soft_fail: Field,
    namespace: Field,
    predicates: Field,
}

impl<'a, 'r> Reader<'a, 'r> {
    fn new(models: &'a Models<'r>, options: DecoderOptions) -> Result<Self> {
        Ok(Reader {
            catalog: Catalog::default(),
            models,
            encodings: models.encodings()?,
            recipes: RecipeReader::new(models.records(), options),
            conditions_by_list: FxHashMap::default(),
            inst: models.records().field("Inst"),
            size: models.records().field("Size"),
            soft_fail: models.records().field("SoftFail"),
            namespace: models.records().field("DecoderNamespace"),
            predicates: models.records().field("Predicates"),
        })
    }

    /// `None` if the record leaves its encoding blank.
    fn read(&mut self, def: Record<'r>, instruction: &'a Instruction<'r>) -> Result<Option<Encoding<'r>>> {
        let Some(inst) = def.get(self.inst) else { return Ok(None) };
        let variable = inst.as_dag().is_some();
        let (layout, soft_fail) = if variable {
            (self.encodings.variable_layout(def)?, None)
        } else if inst.as_bits().is_some_and(|bits| !bits.all_unset()) && def.int(self.size)? != 0 {
            self.sized_layout(def)?
        } else {
            return Ok(None);
        };
        if layout.pattern.width == 0 {
            return Ok(None);
        }
        if !variable && repeats_a_bit(def, &layout) && def.string("DecoderMethod")?.is_empty() {
            self.models.warn(Diagnostic::correction("repeated-bit-operand", def.span()));
        }
        let recipe =
            self.catalog.recipes.insert_full(self.recipes.read(def, instruction, &layout, variable)?).0;
        let (namespace, condition) = (def.string(self.namespace)?, self.condition(def)?);
        Ok(Some(Encoding {
            def,
            opcode: instruction.opcode,
            name: instruction.name,
            namespace,
            required: layout.pattern,
            soft_fail,
            condition,
            recipe,
        }))
    }

    fn condition(&mut self, def: Record<'r>) -> Result<Option<usize>> {
        let list = def.value(self.predicates)?;
        if let Some(&known) = self.conditions_by_list.get(&list) {
            return Ok(known);
        }
        let tests = assembler_tests(&def.defs(self.predicates)?)?;
        let index = (!tests.is_empty()).then(|| self.catalog.conditions.insert_full(tests).0);
        Ok(*self.conditions_by_list.entry(list).or_insert(index))
    }

    /// The layout cut to `Size`, without the bits that `SoftFail` excuses.
    fn sized_layout(&self, def: Record<'r>) -> Result<(Layout<'r>, Option<SoftFail>)> {
        let fail =
            |field: &str, problem: String| Err(def.field_error(field, format!("`{def}` {problem}")).into());
        let mut layout = self.encodings.fixed_layout(def)?;
        let (bytes, declared) = (def.int(self.size)?, layout.pattern.width);
        let Some(width) = usize::try_from(bytes.saturating_mul(8)).ok().filter(|&width| width <= declared)
        else {
            return fail(
                "Size",
                format!("has a `Size` of {bytes} bytes, but its `Inst` has {declared} bits"),
            );
        };
        let too_high =
            |field| fail(field, format!("has a `Size` of {width} bits, but its `{field}` uses higher bits"));
        if layout.pattern.ones.any_from(width)
            || layout.pieces.iter().any(|piece| piece.at + piece.width > width)
        {
            return too_high("Inst");
        }
        layout.pattern.width = width;

        let Some(soft_fail) = def.get(self.soft_fail) else { return Ok((layout, None)) };
        let Some(soft_fail) = soft_fail.as_bits().filter(|bits| bits.len() == declared) else {
            return fail(
                "SoftFail",
                format!("must declare `SoftFail` as `bits<{declared}>`, like its `Inst`"),
            );
        };
        let mut excused = WideBits::default();
        for (at, run) in soft_fail.runs() {
            if let BitRun::Known { bits, .. } = run {
                excused.insert(at, bits.into());
            }
        }
        if !excused.any_from(0) {
            return Ok((layout, None));
        } else if excused.any_from(width) {
            return too_high("SoftFail");
        } else if excused.any_from(64) {
            return fail(
                "SoftFail",
                "sets `SoftFail` above bit 63, which decoder tables cannot express".into(),
            );
        }
        let pattern = &mut layout.pattern;
        if let Some(open) = excused.without(&pattern.known).runs(width).next() {
            let bit = open.low;
            return fail("SoftFail", format!("sets `SoftFail{{{bit}}}`, so `Inst{{{bit}}}` must be 0 or 1"));
        }
        pattern.known = pattern.known.without(&excused);
        let (mask, ones) = (excused.word(0), pattern.ones.word(0));
        Ok((layout, Some(SoftFail { should_be_zero: mask & !ones, should_be_one: mask & ones })))
    }
}
