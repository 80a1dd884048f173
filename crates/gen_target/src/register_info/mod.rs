//! `-gen-register-info`: four files of register tables, and a main file that includes the one asked for.

mod class_storage;
mod class_tables;
mod debug;
mod declarations;
mod dwarf;
mod index_tables;
mod mc_desc;
mod pressure;
mod target_desc;

use cpp_writer::{CppWriter, SequenceTable, wln};
use gen_api::{Job, Output};
use llvm_model::hw_modes::HwModes;
use llvm_model::registers::{
    ClassProjections, LaneMask, Lanes, Pressure, RegClassId, RegisterByHwMode, RegisterClass,
    RegisterClasses, RegisterUnits, Registers, SubRegisters, overruns,
};
use llvm_model::value_types::ValueTypes;
use llvm_release::Release;
use rustc_hash::FxHashMap;
use td_records::{Record, Records};
use td_source::{Result, bail};

/// Everything that the files are printed from.
struct Plan<'a, 'r> {
    records: &'r Records,
    release: Release,
    target: &'r str,
    /// What starts the names of the tables for code generation.
    prefix: &'r str,
    long_literals: bool,
    modes: &'a HwModes<'r>,
    value_types: &'a ValueTypes<'r>,
    registers: &'a Registers<'r>,
    subs: &'a SubRegisters<'r>,
    classes: &'a RegisterClasses<'r>,
    projections: &'a ClassProjections,
    units: &'a RegisterUnits,
    lanes: &'a Lanes,
    pressure: &'a Pressure,
    dwarf: dwarf::Dwarf<'r>,
    /// The classes with a `BaseClassOrder`, in that order.
    base_classes: Vec<RegClassId>,
    by_mode: Vec<RegisterByHwMode<'r>>,
    /// For each class, the indices at which it holds another class's parts.
    part_indices: Vec<Vec<usize>>,
}

type Print = fn(&Plan, &mut CppWriter) -> Result<()>;

/// Each file's suffix, guard, title and printer.
const FILES: [(&str, &str, &str, Print); 4] = [
    ("Enums.inc", "GET_REGINFO_ENUM", "Register numbers", declarations::enums),
    ("MCDesc.inc", "GET_REGINFO_MC_DESC", "Register tables for the MC layer", mc_desc::print),
    ("Header.inc", "GET_REGINFO_HEADER", "Register declarations for code generation", declarations::header),
    ("TargetDesc.inc", "GET_REGINFO_TARGET_DESC", "Register tables for code generation", target_desc::print),
];

pub const SUFFIXES: [&str; 4] = [FILES[0].0, FILES[1].0, FILES[2].0, FILES[3].0];

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let plan = Plan::new(job)?;
    output.diagnostics.extend(overruns(job.models)?);
    for (suffix, guard, title, print) in FILES {
        wln!(
            output.main,
            "#ifdef {guard}\n#undef {guard}\n#include \"{}{suffix}\"\n#endif\n",
            job.output_stem
        );
        let mut out = CppWriter::new();
        out.banner(title, job.records.input_name());
        print(&plan, &mut out)?;
        output.extra.push((suffix.into(), out));
    }
    // On a stream, llvm-tblgen writes them in this order.
    output.extra.sort_by(|a, b| a.0.cmp(&b.0));
    if job.options.register_info_debug {
        debug::print(&plan, &mut output.debug)?;
    }
    Ok(())
}

/// An inferred index is named after those that it joins, and that can spell another's name.
fn require_distinct_index_names(records: &Records, subs: &SubRegisters) -> Result<()> {
    let mut seen = FxHashMap::default();
    for index in subs.indices() {
        if let Some(first) = seen.insert(&index.name, index) {
            let message =
                format!("an inferred sub-register index would be named `{}`, as another is", index.name);
            return Err(first.def.map_or_else(|| records.error(&message), |def| def.error(&message)).into());
        }
    }
    Ok(())
}

impl<'a, 'r> Plan<'a, 'r> {
    fn new(job: &Job<'a, 'r>) -> Result<Self> {
        let models = job.models;
        let target = models.target()?.name;
        let (registers, classes) = (models.registers()?, models.register_classes()?);
        if registers.is_empty() {
            bail!(job.records, "the description has no register: define one with `Register`");
        }
        require_distinct_index_names(job.records, models.sub_registers()?)?;
        let mut base_classes = Vec::new();
        for id in classes.ids() {
            let order = classes[id].def.map(|def: Record| def.optional_int("BaseClassOrder")).transpose()?;
            base_classes.extend(order.flatten().map(|order| (order, id)));
        }
        base_classes.sort_unstable();
        let projections = models.class_projections()?;
        let indices_of = |id| projections.wholes_of(id).map(|(index, _)| index.number()).collect();
        Ok(Plan {
            records: job.records,
            release: job.release,
            target,
            prefix: if job.release.prefixes_register_tables() { target } else { "" },
            by_mode: RegisterByHwMode::read_all(models)?,
            part_indices: classes.ids().map(indices_of).collect(),
            long_literals: job.options.long_string_literals,
            modes: models.hw_modes()?,
            value_types: models.value_types()?,
            registers,
            subs: models.sub_registers()?,
            classes,
            projections,
            units: models.register_units()?,
            lanes: models.lanes()?,
            pressure: models.pressure()?,
            dwarf: dwarf::Dwarf::new(registers)?,
            base_classes: base_classes.into_iter().map(|entry| entry.1).collect(),
        })
    }

    fn class_lanes(&self, class: RegClassId) -> LaneMask {
        let indices = self.classes.sub_classes_by_index(class).iter();
        // A register without parts counts as one lane.
        indices.fold(0, |lanes, (index, _)| lanes | self.lanes.masks[index.index()]).max(1)
    }

    fn chosen_orders(&self) -> impl Iterator<Item = &RegisterClass<'r>> {
        self.classes.all().iter().filter(|class| !class.traits.order_selector.is_empty())
    }

    /// Whether some member has two parts that do not overlap, and whether all are wholly made up of their parts.
    fn class_structure(&self, class: RegClassId) -> (bool, bool) {
        let members = &self.classes[class].members;
        let disjoint = members.iter().any(|&member| self.subs.has_disjoint_parts(member));
        (disjoint, members.iter().all(|&member| self.registers[member].covered_by_parts))
    }

    fn part_index_table(&self) -> SequenceTable<'_, usize> {
        SequenceTable::new(self.part_indices.iter().map(Vec::as_slice), Some(0))
    }

    fn write_strings(&self, strings: &SequenceTable<u8>, declaration: &str, out: &mut CppWriter) {
        strings.write_strings(out, declaration, self.long_literals, self.release);
    }

    /// The arguments of `InitMCRegisterInfo`, given where the classes start.
    fn mc_arguments(&self, first_class: &str) -> String {
        let (t, registers, classes) = (self.target, self.registers.len() + 1, self.classes.len());
        let (units, indices) = (self.units.units.len(), self.subs.indices().len() + 1);
        let intervals = match (self.release.has_unit_intervals(), self.units.are_intervals) {
            (false, _) => String::new(),
            (true, false) => ", nullptr".into(),
            (true, true) => format!(", {t}RegUnitIntervals"),
        };
        format!(
            "{t}RegDesc, {registers}, RA, PC, {first_class}, {classes},
      {t}RegUnitRoots, {units}, {t}RegDiffLists, {t}LaneMaskLists,
      {t}RegStrings, {t}RegClassStrings, {t}SubRegIdxLists, {indices}, {t}RegEncodingTable{intervals}"
        )
    }
}

/// A `LaneBitmask` expression.
struct Mask(LaneMask);

impl std::fmt::Display for Mask {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "LaneBitmask(0x{:016X})", self.0)
    }
}

/// A set of numbers below some bound, to be written as an array of `N`-byte words.
struct BitWords<const N: usize>(Vec<u8>);

impl<const N: usize> BitWords<N> {
    fn new(bound: usize, members: impl IntoIterator<Item = usize>) -> Self {
        let mut bytes = vec![0; bound.div_ceil(8 * N) * N];
        members.into_iter().for_each(|member| bytes[member / 8] |= 1 << (member % 8));
        BitWords(bytes)
    }

    fn from_words(bound: usize, words: &[u64]) -> Self {
        BitWords(words.iter().flat_map(|word| word.to_le_bytes()).take(bound.div_ceil(8 * N) * N).collect())
    }

    fn write(&self, out: &mut CppWriter) {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        let mut text = vec![b' '; self.0.len() / N * (2 * N + 4)];
        for (word, cell) in self.0.chunks_exact(N).zip(text.chunks_exact_mut(2 * N + 4)) {
            cell[..2].copy_from_slice(b"0x");
            for (at, &byte) in word.iter().rev().enumerate() {
                cell[2 + 2 * at] = DIGITS[usize::from(byte >> 4)];
                cell[3 + 2 * at] = DIGITS[usize::from(byte & 15)];
            }
            cell[2 + 2 * N] = b',';
        }
        out.push_str(std::str::from_utf8(&text).unwrap_or_default());
    }
}
