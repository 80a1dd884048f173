//! `-gen-dfa-packetizer`: the automaton that tells whether one more instruction fits in a VLIW bundle.
//!
//! A state is the set of functional units in use. An action is an instruction's needs: for each stage, a choice of
//! units.

use cpp_writer::{CppWriter, put, wln};
use gen_api::{Job, Output};
use indexmap::{IndexMap, IndexSet};
use llvm_model::scheduling::{ModelId, SchedClasses};
use rustc_hash::FxHashMap;
use td_records::{Record, compare_numeric};
use td_source::{Result, bail};

use super::deterministic::Automaton;

/// What is known so far. Each packetizer's tables also hold the entries of those written before it.
#[derive(Default)]
struct Needs<'r> {
    unit_bits: FxHashMap<Record<'r>, u64>,
    /// For the bit of a unit that stands for several: all their bits, and its own.
    combinations: FxHashMap<u64, u64>,
    distinct: IndexSet<Vec<u64>>,
    /// For each class of each model: its needs' number, from 1, or 0 if it has no itinerary.
    numbers: Vec<usize>,
}

impl<'r> Needs<'r> {
    fn bits_of(&self, units: Vec<Record<'r>>) -> u64 {
        units.iter().filter_map(|unit| self.unit_bits.get(unit)).fold(0, |all, bit| all | bit)
    }

    /// A unit that is in several lists takes its place in the last.
    fn number_units(&mut self, itineraries: Vec<Record<'r>>, combinations: &[Record<'r>]) -> Result<()> {
        for def in itineraries {
            let units = def.defs("FU")?;
            if units.len() > 64 {
                bail!(def, "`{def}` has {} functional units, and a packetizer has room for 64", units.len());
            }
            self.unit_bits.extend(units.into_iter().enumerate().map(|(at, unit)| (unit, 1 << at)));
        }
        for list in combinations {
            for combination in list.defs("CFD")? {
                let own = self.bits_of(vec![combination.def("TheComboFunc")?]);
                self.combinations.insert(own, own | self.bits_of(combination.defs("FuncList")?));
            }
        }
        Ok(())
    }

    fn add_class(&mut self, itinerary: Option<Record<'r>>) -> Result<()> {
        let mut number = 0;
        if let Some(itinerary) = itinerary {
            let mut stages = Vec::new();
            for stage in itinerary.defs("Stages")? {
                stages.extend(Some(self.bits_of(stage.defs("Units")?)).filter(|&bits| bits != 0));
            }
            number = self.distinct.insert_full(stages).0 + 1;
        }
        self.numbers.push(number);
        Ok(())
    }

    fn automaton(&self) -> Option<Automaton> {
        let taken: Vec<u64> = (0..64)
            .map(|at| 1 << at)
            .map(|bit| self.combinations.get(&bit).copied().unwrap_or(bit))
            .collect();
        Automaton::build(self.distinct.len(), |state, action, states| {
            states.push(state);
            for &choices in &self.distinct[action] {
                let before = states.len();
                for at in 0..before {
                    let mut free = choices & !states[at];
                    while free != 0 {
                        let wanted = taken[free.trailing_zeros() as usize];
                        states.extend((states[at] & wanted == 0).then_some(states[at] | wanted));
                        free &= free - 1;
                    }
                }
                states.drain(..before);
                states.sort_unstable();
                states.dedup();
            }
        })
    }
}

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let (t, classes) = (job.models.target()?.name, job.models.sched_classes()?);
    let processors = &classes.processors;
    let mut packetizers: IndexMap<&str, Vec<ModelId>> = IndexMap::new();
    for model in processors.model_ids().filter(|&model| processors[model].has_itineraries) {
        packetizers
            .entry(processors[model].itineraries.string("PacketizerNamespace")?)
            .or_default()
            .push(model);
    }
    let out = &mut output.main;
    out.banner("VLIW packetizer", job.records.input_name());
    wln!(out, "#include \"llvm/CodeGen/DFAPacketizer.h\"\n\nnamespace llvm {{");
    let (mut needs, combinations) = (Needs::default(), job.records.defs_of_optional("ComboFuncUnits"));
    let by_string_map = job.release.orders_packetizers_by_string_map();
    let names = packetizers.keys().copied();
    for name in
        if by_string_map { cpp_writer::string_map_order(names, job.release) } else { names.rev().collect() }
    {
        let models = &packetizers[name];
        let mut itineraries: Vec<_> = models.iter().map(|&model| processors[model].itineraries).collect();
        match by_string_map {
            true => itineraries.sort_by(|a, b| compare_numeric(a.name(), b.name())),
            false => itineraries.sort_by_key(|def| def.serial()),
        }
        needs.number_units(itineraries, &combinations)?;
        let mut starts = Vec::new();
        for &model in models {
            starts.push((model, needs.numbers.len()));
            classes
                .itineraries_in(model)?
                .into_iter()
                .try_for_each(|itinerary| needs.add_class(itinerary))?;
        }
        let Some(automaton) = needs.automaton() else {
            let def = processors[models[0]].itineraries;
            bail!(def, "the functional units of `{def}` combine in too many ways for a packetizer");
        };
        let prefix = format!("{t}{name}");
        wln!(out, "}} // namespace llvm\n\nnamespace {{");
        class_tables(&prefix, &needs, &starts, classes, out);
        automaton.write(
            &prefix,
            "uint64_t",
            &(1..=needs.distinct.len()).map(|action| action.to_string()).collect::<Vec<_>>(),
            out,
        );
        wln!(
            out,
            "}} // namespace

namespace llvm {{
DFAPacketizer *{t}GenSubtargetInfo::create{name}DFAPacketizer(const InstrItineraryData *IID) const {{
  static Automaton<uint64_t> A(ArrayRef<{prefix}Transition>({prefix}Transitions), {prefix}TransitionInfo);
  unsigned Index = {prefix}GetResourceIndex(IID->SchedModel.ProcID);
  unsigned ProcResIdxStart = {prefix}ProcResourceIndexStart[Index];
  unsigned ProcResIdxNum = {prefix}ProcResourceIndexStart[Index + 1] - ProcResIdxStart;
  return new DFAPacketizer(IID, A, {{&{prefix}ResourceIndices[ProcResIdxStart], ProcResIdxNum}});
}}"
        );
    }
    wln!(out, "}} // namespace llvm");
    Ok(())
}

fn class_tables(
    prefix: &str,
    needs: &Needs,
    starts: &[(ModelId, usize)],
    classes: &SchedClasses,
    out: &mut CppWriter,
) {
    wln!(
        out,
        "// The action of each scheduling class, model after model.\nconstexpr unsigned {prefix}ResourceIndices[] = {{"
    );
    for line in needs.numbers.chunks(24) {
        out.push(' ');
        line.iter().for_each(|number| put!(out, ' ', number, ','));
        out.push('\n');
    }
    wln!(out, "}};\n\nconstexpr unsigned {prefix}ProcResourceIndexStart[] = {{\n  0, // NoSchedModel");
    starts.iter().for_each(|&(model, start)| wln!(out, "  {start}, // {}", classes.processors[model].name));
    wln!(out, "  {}\n}};\n\nint {prefix}GetResourceIndex(unsigned ProcID) {{", needs.numbers.len());
    wln!(out, "  static const unsigned {prefix}ProcIdToProcResourceIdxTable[][2] = {{");
    for (at, &(model, _)) in starts.iter().enumerate() {
        wln!(out, "    {{ {}, {} }}, // {}", model.index(), at + 1, classes.processors[model].name);
    }
    wln!(
        out,
        r#"  }};
  auto It = llvm::lower_bound({prefix}ProcIdToProcResourceIdxTable, ProcID,
      [](const unsigned LHS[], unsigned Val) {{ return LHS[0] < Val; }});
  assert((*It)[0] == ProcID && "this packetizer is for other processors");
  return (*It)[1];
}}
"#
    );
}
