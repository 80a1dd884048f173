//! `-gen-subtarget`: features, processors and their machine models.

mod class_costs;
mod classes;
mod features;
mod hw_modes;
mod itineraries;
mod machine_models;
mod resolvers;
mod storage;

use cpp_writer::{CppWriter, wln};
use gen_api::{Job, Output};
use llvm_model::Models;
use llvm_model::hw_modes::HwModes;
use llvm_model::scheduling::{Processors, SchedClassId, SchedClasses, Schedule};
use llvm_release::Release;
use td_records::{Record, Records};
use td_source::Result;

struct Plan<'a, 'r> {
    records: &'r Records,
    models: &'a Models<'r>,
    release: Release,
    target: &'r str,
    /// The word after a virtual method's declaration.
    overrides: &'static str,
    long_literals: bool,
    modes: &'a HwModes<'r>,
    processors: &'a Processors<'r>,
    classes: &'a SchedClasses<'r>,
    schedule: &'a Schedule<'r>,
    features: features::Features<'r>,
    /// Where the release keeps the tables' strings with them.
    storage: Option<storage::Storage>,
    fusions: Vec<Record<'r>>,
    has_itineraries: bool,
    /// AArch64's C++ has other names for some processors, and the generated code must translate them.
    resolves_cpu_aliases: bool,
}

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let (records, models) = (job.records, job.models);
    let target = models.target()?.name;
    let classes = models.sched_classes()?;
    let (release, modes, schedule) = (job.release, models.hw_modes()?, models.schedule()?);
    let limits = job.compiled_in.feature_limits;
    let features = features::Features::read(records, limits, &classes.processors, &mut output.diagnostics)?;
    let storage =
        release.has_subtarget_storage().then(|| storage::Storage::new(&features, &classes.processors));
    let plan = Plan {
        records,
        models,
        release,
        overrides: if release.has_final_subtarget_methods() { "final" } else { "override" },
        target,
        long_literals: job.options.long_string_literals,
        modes,
        processors: &classes.processors,
        classes,
        schedule,
        features,
        storage: storage.transpose()?,
        fusions: records.defs_of_optional("Fusion"),
        has_itineraries: classes.processors.models.iter().any(|model| model.has_itineraries),
        resolves_cpu_aliases: target == "AArch64",
    };
    let out = &mut output.main;
    out.banner("Features, processors and machine models", records.input_name());
    out.section("GET_SUBTARGETINFO_ENUM", |out| {
        out.namespace("llvm", |out| features::enumeration(&plan, out))
    });
    out.section_late_undef("GET_SUBTARGETINFO_MACRO", |out| features::macro_calls(&plan, out));
    out.section("GET_SUBTARGETINFO_MC_DESC", |out| {
        plan.include_aliases(out);
        out.namespace("llvm", |out| {
            features::feature_table(&plan, out)?;
            machine_models::print(&plan, out)?;
            features::processor_tables(&plan, out)?;
            classes::mc_subtarget(&plan, out)
        })
    })?;
    out.section("GET_SUBTARGETINFO_TARGET_DESC", |out| features::parser(&plan, out));
    out.section("GET_SUBTARGETINFO_HEADER", |out| {
        out.namespace("llvm", |out| classes::declaration(&plan, out))
    })?;
    out.section("GET_SUBTARGETINFO_CTOR", |out| {
        wln!(out, "#include \"llvm/CodeGen/TargetSchedule.h\"\n");
        out.namespace("llvm", |out| classes::definition(&plan, out))
    })?;
    out.section("GET_STIPREDICATE_DECLS_FOR_MC_ANALYSIS", |out| {
        resolvers::declare_opcode_functions(&plan, true, out)
    })?;
    out.section("GET_STIPREDICATE_DEFS_FOR_MC_ANALYSIS", |out| {
        resolvers::define_opcode_functions(&plan, true, out)
    })
}

impl Plan<'_, '_> {
    fn class_count(&self) -> usize {
        self.schedule.transitions.len()
    }

    fn class_name(&self, class: SchedClassId) -> &str {
        match class.index().checked_sub(self.classes.all().len()) {
            Some(at) => &self.schedule.variant_classes[at].name,
            None => &self.classes[class].name,
        }
    }

    /// The start of a class's name, for comments. The whole can list thousands of instructions.
    fn short_name(&self, class: SchedClassId) -> String {
        let name = &*cpp_writer::without_numbering(self.class_name(class));
        match name.char_indices().nth(48) {
            Some((end, _)) => format!("{}...", cpp_writer::Comment(&name[..end])),
            None => cpp_writer::Comment(name).to_string(),
        }
    }

    fn include_aliases(&self, out: &mut CppWriter) {
        if self.resolves_cpu_aliases {
            wln!(out, "#include \"llvm/TargetParser/AArch64TargetParser.h\"\n");
        }
    }

    fn resolve_aliases(&self, out: &mut CppWriter) {
        if self.resolves_cpu_aliases {
            wln!(
                out,
                "  CPU = AArch64::resolveCPUAlias(CPU);\n  TuneCPU = AArch64::resolveCPUAlias(TuneCPU);"
            );
        }
    }
}
