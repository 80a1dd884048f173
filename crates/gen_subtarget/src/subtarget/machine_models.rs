//! The `MCSchedModel` objects and the tables that they point to.

use cpp_writer::{CppWriter, Quoted, StringPool, put, w, wln};
use llvm_model::bounded::{ANY_32_BITS, int_within};
use llvm_model::registers::Qualified;
use llvm_model::scheduling::{ModelId, Resources, SchedClassId};
use td_records::Record;
use td_source::{Diagnostic, Result, bail};

use super::class_costs::{ClassRow, CostTables, UNSUPPORTED};
use super::{Plan, itineraries};

const DEBUG_MACROS: &str = r#"// Scheduling classes have names only in builds that can print them.
#ifdef DBGFIELD
#error "DBGFIELD is already defined, and this file needs the name"
#endif
#if !defined(NDEBUG) || defined(LLVM_ENABLE_DUMP)
#define DBGFIELD(x) x,
#define DBGVAL_OR_NULLPTR(x) x
#else
#define DBGFIELD(x)
#define DBGVAL_OR_NULLPTR(x) nullptr
#endif

"#;

pub fn print(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    out.push_str(DEBUG_MACROS);
    if plan.has_itineraries {
        itineraries::print(plan, out)?;
    }
    let tables = CostTables::new(plan)?;
    shared_tables(plan.target, &tables, out);
    class_tables(plan, &tables, out);
    if plan.release.has_machine_model_array() {
        plan.processors.model_ids().try_for_each(|model| own_tables(plan, model, out))?;
        wln!(out, "\nextern const llvm::MCSchedModel {}SchedModels[] = {{", plan.target);
        for model in plan.processors.model_ids() {
            wln!(out, "{{ // {}", plan.processors[model].name);
            members(plan, model, out)?;
            wln!(out, "}},");
        }
        wln!(out, "}};\n");
    } else {
        for model in plan.processors.model_ids() {
            own_tables(plan, model, out)?;
            wln!(out, "\nstatic const llvm::MCSchedModel {} = {{", plan.processors[model].name);
            members(plan, model, out)?;
            wln!(out, "}};\n");
        }
    }
    wln!(out, "#undef DBGFIELD\n#undef DBGVAL_OR_NULLPTR\n");
    Ok(())
}

fn shared_tables(t: &str, tables: &CostTables, out: &mut CppWriter) {
    wln!(out, "// Resource, cycle of release, cycle of acquisition.");
    wln!(out, "extern const llvm::MCWriteProcResEntry {t}WriteProcResTable[] = {{");
    for (at, [resource, release, acquire]) in tables.occupancies.entries.iter().enumerate() {
        put!(out, "  {", resource, ", ", release, ", ", acquire, "}, // ", at, '\n');
    }
    wln!(out, "}};\n\n// Latency, kind of write (0 if no read depends on it).");
    wln!(out, "extern const llvm::MCWriteLatencyEntry {t}WriteLatencyTable[] = {{");
    for (at, (cycles, write)) in tables.latencies.entries.iter().enumerate() {
        put!(out, "  {", cycles, ", ", write, "}, // ", at, '\n');
    }
    wln!(out, "}};\n\n// Input, kind of write that feeds it (0 for any), cycles gained.");
    wln!(out, "extern const llvm::MCReadAdvanceEntry {t}ReadAdvanceTable[] = {{");
    for (at, (operand, write, cycles)) in tables.advances.entries.iter().enumerate() {
        put!(out, "  {", operand, ", ", write, ", ", cycles, "}, // ", at, '\n');
    }
    wln!(out, "}};\n");
}

fn class_tables(plan: &Plan, tables: &CostTables, out: &mut CppWriter) {
    let mut names = StringPool::new();
    let invalid = names.add("InvalidSchedClass");
    let named = (1..if tables.rows.is_empty() { 0 } else { plan.class_count() }).map(SchedClassId::new);
    let margins = |class| {
        let start = format!("  {{DBGFIELD({}) ", names.add(plan.class_name(class)));
        (start, format!("}}, // {} {}\n", class.index(), plan.short_name(class)))
    };
    let margins: Vec<_> = named.map(margins).collect();
    for (model, rows) in &tables.rows {
        wln!(
            out,
            "// Name, micro-ops ({UNSUPPORTED} if unsupported, one less if it has variants), begins a \
             group, ends a group,"
        );
        wln!(
            out,
            "// retires out of order, then start and length of its resources, latencies and read advances."
        );
        wln!(out, "static const llvm::MCSchedClassDesc {}SchedClasses[] = {{", plan.processors[*model].name);
        wln!(out, "  {{DBGFIELD({invalid}) {UNSUPPORTED}, false, false, false, 0, 0, 0, 0, 0, 0}},");
        for (ClassRow { issue, ranges }, (start, end)) in rows[1..].iter().zip(&margins) {
            put!(out, start, issue.micro_ops);
            for flag in [issue.begins_group, issue.ends_group, issue.retires_out_of_order] {
                out.push_str(if flag { ", true" } else { ", false" });
            }
            ranges.iter().for_each(|(first, len)| put!(out, ", ", first, ", ", len));
            out.push_str(end);
        }
        wln!(out, "}};\n");
    }
    names.write_table(out, &format!("{}SchedClassNames", plan.target), plan.long_literals);
}

fn has_extras(resources: &Resources) -> bool {
    let Resources { retire_unit, load_queue, store_queue, register_files, .. } = resources;
    retire_unit.or(*load_queue).or(*store_queue).is_some() || !register_files.is_empty()
}

fn own_tables(plan: &Plan, id: ModelId, out: &mut CppWriter) -> Result<()> {
    let (model, resources) = (&plan.processors[id], &plan.schedule.resources[id.index()]);
    let (name, def) = (&model.name, model.def);
    if has_extras(resources) {
        extras(plan, name, resources, out)?;
    }
    if resources.has_costs {
        resource_tables(name, resources, out)?;
    } else if let Some(first) = resources.all.first() {
        bail!(def, "`{def}` has resources, such as `{first}`, but no `WriteRes` or `SchedWriteRes`");
    }
    Ok(())
}

fn members(plan: &Plan, id: ModelId, out: &mut CppWriter) -> Result<()> {
    let (model, resources) = (&plan.processors[id], &plan.schedule.resources[id.index()]);
    let (name, def) = (&model.name, model.def);
    for field in [
        "IssueWidth",
        "MicroOpBufferSize",
        "LoopMicroOpBufferSize",
        "LoadLatency",
        "HighLatency",
        "MispredictPenalty",
    ] {
        match int_within(def, field, ANY_32_BITS)? as i32 {
            ..0 => wln!(out, "  MCSchedModel::Default{field},"),
            value => wln!(out, "  {value}, // {field}"),
        }
    }
    for field in ["PostRAScheduler", "CompleteModel", "EnableIntervals"] {
        wln!(out, "  {}, // {field}", def.bit(field)?);
    }
    wln!(out, "  {}, // ProcID", id.index());
    match resources.has_costs {
        true => wln!(
            out,
            "  {name}ProcResources, {name}SchedClasses, {}, {},",
            resources.all.len() + 1,
            plan.class_count()
        ),
        false => wln!(out, "  nullptr, nullptr, 0, 0, // Resources and classes"),
    }
    wln!(out, "  DBGVAL_OR_NULLPTR(&{}SchedClassNames),", plan.target);
    wln!(
        out,
        "  {}, // Itineraries",
        if model.has_itineraries { model.itineraries.name() } else { "nullptr" }
    );
    wln!(out, "  {}", if has_extras(resources) { format!("&{name}ExtraInfo") } else { "nullptr".into() });
    Ok(())
}

fn resource_tables<'r>(name: &str, resources: &Resources<'r>, out: &mut CppWriter) -> Result<()> {
    let units = |resource: Record| match resource.int("NumUnits")? {
        count @ 0..=0xFFFF => Ok(count as usize),
        count => {
            Err(td_source::Error::from(resource.error(format!("`{resource}` cannot have {count} units"))))
        }
    };
    let (mut rows, mut next_unit) = (CppWriter::new(), 1);
    wln!(
        out,
        "\n// The resource behind each unit of each group.\nstatic const unsigned \
         {name}ProcResourceSubUnits[] = {{\n  0,"
    );
    for (at, &resource) in resources.all.iter().enumerate() {
        let first_unit = next_unit;
        if resources.is_group(at) {
            out.push(' ');
            for member in resource.defs("Resources")? {
                out.push_str(
                    &format!(" {},", resources.position(member, resource)? + 1).repeat(units(member)?),
                );
                next_unit += units(member)?;
            }
            wln!(out, " // {}", cpp_writer::Comment(resource.name()));
        }
        let count = if resources.is_group(at) { next_unit - first_unit } else { units(resource)? };
        let parent = resources.super_of(at)?.map_or(0, |parent| parent + 1);
        w!(
            rows,
            "  {{{}, {count}, {parent}, {}, ",
            Quoted(resource.name()),
            int_within(resource, "BufferSize", ANY_32_BITS)? as i32
        );
        match next_unit - first_unit {
            0 => wln!(rows, "nullptr}}, // {}", at + 1),
            _ => wln!(rows, "{name}ProcResourceSubUnits + {first_unit}}}, // {}", at + 1),
        }
    }
    wln!(out, "}};\n\n// Name, units, the resource that it is part of, buffer size, a group's units.");
    wln!(
        out,
        "static const llvm::MCProcResourceDesc {name}ProcResources[] = {{\n  {{\"InvalidUnit\", 0, 0, 0, 0}},\n{}}};",
        *rows
    );
    Ok(())
}

fn extras(plan: &Plan, name: &str, resources: &Resources, out: &mut CppWriter) -> Result<()> {
    let cost_count = register_files(name, &resources.register_files, out)?;
    if let Some(file) = resources.register_files.first().filter(|_| cost_count == 0) {
        plan.models.warn(Diagnostic::correction("register-file-without-classes", file.span()));
    }
    wln!(out, "static const llvm::MCExtraProcessorInfo {name}ExtraInfo = {{");
    for field in ["ReorderBufferSize", "MaxRetirePerCycle"] {
        wln!(out, "  {}, // {field}", resources.retire_unit.map_or(Ok(0), |unit| unit.int(field))?.max(0));
    }
    match resources.register_files.len() {
        0 => wln!(out, "  nullptr, 0, // Register files"),
        count => wln!(out, "  {name}RegisterFiles, {},", count + 1),
    }
    match cost_count {
        0 => wln!(out, "  nullptr, 0, // Register costs"),
        count => wln!(out, "  {name}RegisterCosts, {count},"),
    }
    for (queue, label) in [(resources.load_queue, "Load"), (resources.store_queue, "Store")] {
        let position =
            queue.map(|queue| resources.position(queue.def("QueueDescriptor")?, queue)).transpose()?;
        wln!(out, "  {}, // {label} queue", position.map_or(0, |at| at + 1));
    }
    wln!(out, "}};");
    Ok(())
}

/// Returns the number of cost entries.
fn register_files(name: &str, files: &[Record], out: &mut CppWriter) -> Result<usize> {
    let (mut costs, mut rows, mut count) = (CppWriter::new(), CppWriter::new(), 0);
    for &file in files {
        let (classes, weights, eliminates) =
            (file.defs("RegClasses")?, file.ints("RegCosts")?, file.ints("AllowMoveElimination")?);
        for (at, &class) in classes.iter().enumerate() {
            let (weight, eliminates) =
                (*weights.get(at).unwrap_or(&1) as u32, eliminates.get(at).unwrap_or(&0));
            wln!(costs, "  {{ {}RegClassID, {weight}, {eliminates} }},", Qualified::of(class)?);
        }
        let (size, per_cycle) = (
            int_within(file, "NumPhysRegs", 0..=u16::MAX.into())? as u32,
            int_within(file, "MaxMovesEliminatedPerCycle", 0..=u16::MAX.into())? as u32,
        );
        let zero_only = u8::from(file.bit("AllowZeroMoveEliminationOnly")?);
        wln!(
            rows,
            "  {{ {}, {size}, {}, {count}, {per_cycle}, {zero_only} }},",
            Quoted(file.name()),
            classes.len()
        );
        count += classes.len();
    }
    if count > 0 {
        wln!(
            out,
            r#"
// Class, physical registers that one of its registers takes, whether moves can be eliminated.
static const llvm::MCRegisterCostEntry {name}RegisterCosts[] = {{
{}}};"#,
            *costs
        );
    }
    if !files.is_empty() {
        wln!(
            out,
            r#"
// Name, size, number of costs, first cost, moves eliminated in a cycle, whether only moves of zero are.
static const llvm::MCRegisterFileDesc {name}RegisterFiles[] = {{
  {{ "InvalidRegisterFile", 0, 0, 0, 0, 0 }},
{}}};
"#,
            *rows
        );
    }
    Ok(count)
}
