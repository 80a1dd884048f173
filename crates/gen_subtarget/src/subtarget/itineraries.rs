//! The tables of pipeline stages, operand cycles and bypasses.

use cpp_writer::{CppWriter, put, w, wln};
use itertools::Itertools;
use llvm_model::Models;
use llvm_model::bounded::{ANY_16_BITS, int_within};
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Diagnostic, Result, bail};

use super::Plan;

/// A class's entry: its micro-ops, and its ranges in the shared tables.
#[derive(Clone, Copy, Default)]
struct Row {
    micro_ops: i16,
    stages: (usize, usize),
    operands: (usize, usize),
}

/// Entry 0 of each table is unused.
#[derive(Default)]
struct Tables {
    stages: CppWriter,
    stage_count: usize,
    known_stages: FxHashMap<String, usize>,
    cycles: CppWriter,
    bypasses: CppWriter,
    operand_count: usize,
}

impl Tables {
    /// Adds an `InstrItinData` of the `ProcessorItineraries` `owner`.
    fn add(&mut self, models: &Models, data: Record, owner: Record) -> Result<Row> {
        let mut row =
            Row { micro_ops: int_within(data, "NumMicroOps", ANY_16_BITS)? as i16, ..Row::default() };
        let stages = data.defs("Stages")?;
        if !stages.is_empty() {
            let mut text = CppWriter::new();
            for stage in &stages {
                let units = units_of(*stage, data, owner)?
                    .iter()
                    .map(|unit| format!("{owner}FU::{unit}"))
                    .join(" | ");
                let (cycles, advance, kind) =
                    (stage.int("Cycles")?, stage.int("TimeInc")?, stage.int("Kind")?);
                w!(text, " {{ {cycles}, {units}, {advance}, (llvm::InstrStage::ReservationKinds){kind} }},");
            }
            let first = *self.known_stages.entry(text.into_string()).or_insert_with_key(|text| {
                put!(self.stages, "  /* ", self.stage_count + 1, " */", text, '\n');
                self.stage_count += stages.len();
                self.stage_count + 1 - stages.len()
            });
            row.stages = (first, first + stages.len());
        }
        let cycles = data.ints("OperandCycles")?;
        if !cycles.is_empty() {
            let (first, mut bypasses) = (self.operand_count + 1, data.defs("Bypasses")?);
            // The two tables share their indexes, and a bypass matters only for an operand with a cycle.
            if bypasses.len() > cycles.len() {
                models.warn(Diagnostic::correction("surplus-bypass", data.span()));
                bypasses.truncate(cycles.len());
            }
            wln!(self.cycles, "  /* {first} */ {},", cycles.iter().format(", "));
            put!(self.bypasses, "  /* ", first, " */");
            bypasses
                .iter()
                .for_each(|bypass| put!(self.bypasses, ' ', owner.name(), "Bypass::", bypass.name(), ','));
            put!(self.bypasses, " 0,".repeat(cycles.len() - bypasses.len()), '\n');
            self.operand_count += cycles.len();
            row.operands = (first, first + cycles.len());
        }
        if row.stages.1.max(row.operands.1) > u16::MAX.into() {
            bail!(
                owner,
                "with `{owner}`, the itineraries have more stages or operand cycles than 16 bits can number"
            );
        }
        Ok(row)
    }
}

pub fn print(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    for owner in plan.processors.models.iter().map(|model| model.itineraries).unique() {
        unit_names(owner, out)?;
    }
    let mut tables = Tables::default();
    let mut lists = Vec::new();
    for model in plan.processors.model_ids().filter(|&model| plan.processors[model].has_itineraries) {
        let owner = plan.processors[model].itineraries;
        let row = |data: Option<Record>| {
            data.map_or(Ok(Row::default()), |data| tables.add(plan.models, data, owner))
        };
        lists.push((
            owner,
            plan.classes.itineraries_in(model)?.into_iter().map(row).collect::<Result<Vec<_>>>()?,
        ));
    }
    const NO_STAGE: &str = "  { 0, 0, 0, llvm::InstrStage::Required },\n";
    wln!(out, "// Cycles, units to choose from, cycles until the next stage, kind of reservation.");
    wln!(out, "extern const llvm::InstrStage {t}Stages[] = {{\n{NO_STAGE}{}{NO_STAGE}}};\n", *tables.stages);
    wln!(out, "extern const unsigned {t}OperandCycles[] = {{\n  0,\n{}  0\n}};\n", *tables.cycles);
    wln!(out, "extern const unsigned {t}ForwardingPaths[] = {{\n  0,\n{}  0\n}};\n", *tables.bypasses);

    for (owner, rows) in lists.iter().unique_by(|list| list.0) {
        wln!(out, "// Micro-ops, range of stages, range of operand cycles.");
        wln!(out, "static constexpr llvm::InstrItinerary {owner}[] = {{");
        for (class, Row { micro_ops, stages, operands }) in plan.classes.ids().zip(rows) {
            put!(out, "  { ", micro_ops, ", ", stages.0, ", ", stages.1, ", ", operands.0, ", ", operands.1);
            put!(out, " }, // ", class.index(), ' ', plan.short_name(class), '\n');
        }
        wln!(out, "  {{ 0, uint16_t(~0U), uint16_t(~0U), uint16_t(~0U), uint16_t(~0U) }} // The end.\n}};\n");
    }
    Ok(())
}

fn unit_names(owner: Record, out: &mut CppWriter) -> Result<()> {
    let (units, bypasses) = (owner.defs("FU")?, owner.defs("BP")?);
    if units.len() > 64 {
        bail!(owner, "`{owner}` has {} functional units, and a stage's mask has room for 64", units.len());
    }
    if units.is_empty() {
        return Ok(());
    }
    out.namespace(&format!("{owner}FU"), |out| {
        units
            .iter()
            .enumerate()
            .for_each(|(bit, unit)| wln!(out, "const InstrStage::FuncUnits {unit} = 1ULL << {bit};"));
    });
    if !bypasses.is_empty() {
        out.namespace(&format!("{owner}Bypass"), |out| {
            wln!(out, "const unsigned NoBypass = 0;");
            bypasses
                .iter()
                .enumerate()
                .for_each(|(bit, bypass)| wln!(out, "const unsigned {bypass} = 1 << {bit};"));
        });
    }
    Ok(())
}

/// The units that a `stage` of the itinerary `data` chooses from.
fn units_of<'r>(stage: Record<'r>, data: Record<'r>, owner: Record<'r>) -> Result<Vec<Record<'r>>> {
    let (units, known) = (stage.defs("Units")?, owner.list("FU")?);
    let problem = match units.iter().find(|&&unit| !known.iter().any(|its| its.as_def() == Some(unit))) {
        Some(stray) => format!("the unit `{stray}`, which is not in the `FU` of `{owner}`"),
        None if units.is_empty() => "no functional unit".into(),
        None => return Ok(units),
    };
    bail!(data, "a stage of the itinerary for `{}` lists {problem}", data.def("TheClass")?)
}
