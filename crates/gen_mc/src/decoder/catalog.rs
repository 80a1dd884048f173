//! The encodings that can be decoded, and the tables that they go in.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use cpp_writer::CppWriter;
use gen_api::Job;
use indexmap::IndexSet;
use llvm_model::Models;
use llvm_model::encodings::{BitPattern, Encodings, Layout, WideBits};
use llvm_model::hw_modes::HwModeId;
use llvm_model::instructions::{Flag, Instruction};
use llvm_model::predicates::assembler_condition;
use rustc_hash::{FxBuildHasher, FxHashMap};
use td_records::{BitRun, Field, Record, Value};
use td_source::{Diagnostic, Error, Result};

use super::operands::OperandWriter;
use super::tree::EncodingId;

/// Bits that are not needed to recognise an instruction, but make it suspect if they are wrong.
#[derive(Clone, Copy)]
pub struct SoftFail {
    pub should_be_zero: u64,
    pub should_be_one: u64,
}

pub struct Encoding<'a, 'r> {
    /// The record with the `Inst`: the instruction, or another encoding of it.
    pub def: Record<'r>,
    pub instruction: &'a Instruction<'r>,
    namespace: &'r str,
    pub required: BitPattern,
    pub soft_fail: Option<SoftFail>,
    /// An index into [`Catalog::predicates`].
    pub predicate: Option<usize>,
    /// An index into [`Catalog::decoders`].
    pub decoder: usize,
}

impl fmt::Display for Encoding<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.def != self.instruction.def {
            write!(f, "{}:", self.def)?;
        }
        f.write_str(self.instruction.name)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct TableKey<'r> {
    pub width: usize,
    pub namespace: &'r str,
    pub mode: HwModeId,
}

#[derive(Default)]
pub struct Catalog<'a, 'r> {
    pub encodings: Vec<Encoding<'a, 'r>>,
    pub tables: BTreeMap<TableKey<'r>, Vec<EncodingId>>,
    /// C++ conditions on the feature bits.
    pub predicates: IndexSet<String, FxBuildHasher>,
    /// C++ statements that append the operands.
    pub decoders: IndexSet<String, FxBuildHasher>,
}

impl<'a, 'r> Catalog<'a, 'r> {
    pub fn build(job: &Job<'a, 'r>) -> Result<Self> {
        let mut reader = Reader::new(job)?;
        let mut placed = Vec::new();
        let mut errors = Vec::new();
        for (def, instruction, mode) in candidates(job)? {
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
        let shared = SharedModes::new(job)?;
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

fn candidates<'a, 'r>(job: &Job<'a, 'r>) -> Result<Vec<Candidate<'a, 'r>>> {
    let (instructions, encodings, modes) =
        (job.models.instructions()?, job.models.encodings()?, job.models.hw_modes()?);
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
    for def in job.records.defs_of_optional("AdditionalEncoding") {
        let instruction = instructions.get(def.def("AliasOf")?).filter(decodable);
        found.extend(instruction.map(|instruction| (def, instruction, Some(HwModeId::DEFAULT))));
    }
    Ok(found)
}

/// The tables that get an encoding which is the same in all modes; see `-suppress-per-hwmode-duplicates`.
struct SharedModes<'r> {
    by_namespace: FxHashMap<&'r str, Vec<HwModeId>>,
    otherwise: Vec<HwModeId>,
}

impl<'r> SharedModes<'r> {
    fn new(job: &Job<'_, 'r>) -> Result<Self> {
        let mut used = BTreeSet::new();
        for (mode, def) in
            job.models.hw_modes()?.all_choices().filter(|(_, def)| def.is_a("InstructionEncoding"))
        {
            used.insert((mode, def.string("DecoderNamespace")?));
        }
        let mut shared =
            SharedModes { by_namespace: FxHashMap::default(), otherwise: vec![HwModeId::DEFAULT] };
        match job.options.suppress_per_hwmode_duplicates.as_str() {
            "O1" => {
                used.iter().for_each(|&(mode, name)| shared.by_namespace.entry(name).or_default().push(mode))
            }
            "O0" if !used.is_empty() => {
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
    catalog: Catalog<'a, 'r>,
    models: &'a Models<'r>,
    encodings: &'a Encodings,
    target: &'r str,
    operands: OperandWriter<'a, 'r>,
    code: CppWriter,
    predicates_by_list: FxHashMap<Value<'r>, Option<usize>>,
    inst: Field,
    size: Field,
    soft_fail: Field,
    namespace: Field,
    predicates: Field,
}

impl<'a, 'r> Reader<'a, 'r> {
    fn new(job: &Job<'a, 'r>) -> Result<Self> {
        Ok(Reader {
            catalog: Catalog::default(),
            models: job.models,
            encodings: job.models.encodings()?,
            target: job.models.target()?.name,
            operands: OperandWriter::new(job),
            code: CppWriter::new(),
            predicates_by_list: FxHashMap::default(),
            inst: job.records.field("Inst"),
            size: job.records.field("Size"),
            soft_fail: job.records.field("SoftFail"),
            namespace: job.records.field("DecoderNamespace"),
            predicates: job.records.field("Predicates"),
        })
    }

    /// `None` if the record leaves its encoding blank.
    fn read(
        &mut self,
        def: Record<'r>,
        instruction: &'a Instruction<'r>,
    ) -> Result<Option<Encoding<'a, 'r>>> {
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
        self.code.clear();
        self.operands.write(&mut self.code, def, instruction, &layout, variable)?;
        let decoders = &mut self.catalog.decoders;
        let decoder = decoders
            .get_index_of(&*self.code)
            .unwrap_or_else(|| decoders.insert_full(self.code.to_string()).0);
        let (namespace, predicate) = (def.string(self.namespace)?, self.predicate(def)?);
        Ok(Some(Encoding {
            def,
            instruction,
            namespace,
            required: layout.pattern,
            soft_fail,
            predicate,
            decoder,
        }))
    }

    fn predicate(&mut self, def: Record<'r>) -> Result<Option<usize>> {
        let list = def.value(self.predicates)?;
        if let Some(&known) = self.predicates_by_list.get(&list) {
            return Ok(known);
        }
        let condition = assembler_condition(self.target, &def.defs(self.predicates)?)?;
        let index = condition.map(|condition| self.catalog.predicates.insert_full(condition).0);
        Ok(*self.predicates_by_list.entry(list).or_insert(index))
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
