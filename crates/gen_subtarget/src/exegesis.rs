//! `-gen-exegesis`: the hardware counters that llvm-exegesis reads on each processor.

use cpp_writer::{CppWriter, Literal, wln};
use gen_api::{Job, Output};
use llvm_model::Models;
use llvm_model::bounded::int_within;
use td_records::Record;
use td_source::{Diagnostic, Result, bail, collect_all};

/// A `ProcPfmCounters`. An empty name means that there is no such counter.
struct Counters<'r> {
    def: Record<'r>,
    cycles: &'r str,
    micro_ops: &'r str,
    /// Of the cycles and the micro-ops. `None` in a release whose table has no place for them.
    raw_events: Option<[Option<RawEvent>; 2]>,
    /// Counter and resource.
    issue: Vec<(&'r str, &'r str)>,
    /// Counter and event, by ascending event number.
    validation: Vec<(&'r str, Record<'r>)>,
}

/// What a counter selects, for a processor that libpfm has no names for.
#[derive(Clone, Copy)]
struct RawEvent {
    select: i64,
    mask: i64,
}

fn raw_event(counter: Record, models: &Models) -> Result<Option<RawEvent>> {
    if counter.optional_int("EventSelect")?.is_none_or(|select| select == -1) {
        return Ok(None);
    }
    let (select, mask) =
        (int_within(counter, "EventSelect", 0..=0xFFFF)?, int_within(counter, "UMask", 0..=0xFF)?);
    if select > i16::MAX.into() || mask > i8::MAX.into() {
        models.warn(Diagnostic::correction("raw-counter-range", counter.span()));
    }
    Ok(Some(RawEvent { select, mask }))
}

fn required_counter(def: Record<'_>) -> Result<&str> {
    match def.string("Counter")? {
        "" => bail!(def, "this counter needs a name"),
        name => Ok(name),
    }
}

impl<'r> Counters<'r> {
    fn read(def: Record<'r>, models: &Models) -> Result<Self> {
        let mut issue = Vec::new();
        for counter in def.defs("IssueCounters")? {
            match counter.string("ResourceName")? {
                "" => bail!(counter, "this issue counter must name a resource"),
                name if issue.iter().any(|&(_, known)| known == name) => {
                    bail!(counter, "`{def}` already counts the issues to `{name}`")
                }
                name => issue.push((required_counter(counter)?, name)),
            }
        }
        let mut validation = Vec::new();
        for counter in def.defs("ValidationCounters")? {
            let event = counter.def("EventType")?;
            validation.push((event.int("EventNumber")?, (required_counter(counter)?, event)));
        }
        validation.sort_by_key(|entry| entry.0);
        let (cycles, micro_ops) = (def.def("CycleCounter")?, def.def("UopsCounter")?);
        Ok(Counters {
            def,
            cycles: cycles.string("Counter")?,
            micro_ops: micro_ops.string("Counter")?,
            raw_events: match models.release().has_raw_counters() {
                true => Some([raw_event(cycles, models)?, raw_event(micro_ops, models)?]),
                false => None,
            },
            issue,
            validation: validation.into_iter().map(|entry| entry.1).collect(),
        })
    }

    fn names(&self) -> impl Iterator<Item = &'r str> {
        let listed =
            self.issue.iter().map(|entry| entry.0).chain(self.validation.iter().map(|entry| entry.0));
        listed.chain([self.cycles, self.micro_ops]).filter(|name| !name.is_empty())
    }
}

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let t = job.models.target()?.name;
    let all = collect_all(
        job.records.defs_of("ProcPfmCounters")?.into_iter().map(|def| Counters::read(def, job.models)),
    )?;
    let bindings = job.records.defs_of("PfmCountersBinding")?.into_iter();
    let mut bindings = collect_all(bindings.map(|def| Ok((def.string("CpuName")?, def.def("Counters")?))))?;
    cpp_writer::std_sort(&mut bindings, |a, b| a.0 < b.0);

    let out = &mut output.main;
    out.banner("Performance counters", job.records.input_name());
    counters(t, &all, out);
    wln!(
        out,
        "// Sorted by processor, for binary search.\nstatic const CpuAndPfmCounters {t}CpuPfmCounters[] = {{"
    );
    bindings.iter().for_each(|(cpu, counters)| wln!(out, "  {{ {}, &{t}{counters} }},", Literal(cpu)));
    wln!(out, "}};");
    Ok(())
}

fn counters(t: &str, all: &[Counters], out: &mut CppWriter) {
    let mut names: Vec<_> = all.iter().flat_map(Counters::names).collect();
    names.sort_unstable();
    names.dedup();
    let named =
        |name| names.binary_search(&name).map_or("nullptr".into(), |at| format!("{t}PfmCounterNames[{at}]"));
    wln!(out, "static const char *{t}PfmCounterNames[] = {{");
    names.iter().enumerate().for_each(|(at, name)| wln!(out, "  {}, // {at}", Literal(name)));
    wln!(out, "}};\n");

    if all.iter().any(|counters| !counters.issue.is_empty()) {
        wln!(out, "static const PfmCountersInfo::IssueCounter {t}PfmIssueCounters[] = {{");
        for &(counter, resource) in all.iter().flat_map(|counters| &counters.issue) {
            wln!(out, "  {{ {}, {} }},", named(counter), Literal(resource));
        }
        wln!(out, "}};\n");
    }
    let range =
        |start: String, len: usize| if len == 0 { "nullptr, 0".into() } else { format!("{start}, {len}") };
    let mut first_issue = 0;
    for Counters { def, cycles, micro_ops, raw_events, issue, validation } in all {
        let counter = |name, at: usize| match raw_events.map(|events| events[at]) {
            None => named(name),
            Some(None) => format!("{}, -1, 0", named(name)),
            Some(Some(RawEvent { select, mask })) => format!("nullptr, {select:#06x}, {mask:#04x}"),
        };
        if !validation.is_empty() {
            wln!(
                out,
                "static const std::pair<ValidationEvent, const char *> {t}{def}ValidationCounters[] = {{"
            );
            validation.iter().for_each(|&(counter, event)| wln!(out, "  {{ {event}, {} }},", named(counter)));
            wln!(out, "}};");
        }
        wln!(
            out,
            "static const PfmCountersInfo {t}{def} = {{
  {}, // Cycles
  {}, // Micro-ops
  {}, // Issues
  {} // Validation
}};
",
            counter(cycles, 0),
            counter(micro_ops, 1),
            range(format!("{t}PfmIssueCounters + {first_issue}"), issue.len()),
            range(format!("{t}{def}ValidationCounters"), validation.len()),
        );
        first_issue += issue.len();
    }
}
