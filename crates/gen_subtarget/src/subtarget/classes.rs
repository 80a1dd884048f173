//! The two generated C++ classes: one for the MC layer and one for code generation.

use cpp_writer::{CppWriter, wln};
use td_source::Result;

use super::{Plan, features, hw_modes, resolvers};

/// The constructor arguments that name the tables. Outside the MC layer, each array is spelled as an `ArrayRef`.
fn table_arguments(plan: &Plan, for_mc: bool) -> String {
    let t = plan.target;
    let array = |name: &str, len: usize| match len {
        0 => "{}".into(),
        _ if for_mc => format!("{t}{name}"),
        _ if plan.storage.is_some() => format!("ArrayRef({t}{name})"),
        _ => format!("ArrayRef({t}{name}, {len})"),
    };
    let (features, processors) = (plan.features.named.len(), plan.processors.all.len());
    let mut lists = match plan.storage {
        Some(_) => vec![
            format!("StringTable({t}SubTypeKVStorage.Strings)"),
            array("FeatureKVStorage.Features", features),
            array("SubTypeKVStorage.SubTypes", processors),
        ],
        None => vec![
            array("Names", plan.features.cpu_names.len()),
            array("FeatureKV", features),
            array("SubTypeKV", processors),
        ],
    };
    if plan.release.has_machine_model_array() {
        lists.push(if processors == 0 { "nullptr".into() } else { format!("{t}SchedModels") });
    }
    let lists = lists.join(", ");
    let itineraries = match plan.has_itineraries {
        true => format!("{t}Stages, {t}OperandCycles, {t}ForwardingPaths"),
        false => "nullptr, nullptr, nullptr".into(),
    };
    format!(
        "\n      {lists},\n      {t}WriteProcResTable, {t}WriteLatencyTable, {t}ReadAdvanceTable,\n      {itineraries}"
    )
}

const MC_RESOLVER: &str = "unsigned resolveVariantSchedClassImpl(unsigned SchedClass, const MCInst *MI,
    const MCInstrInfo *MCII, const MCSubtargetInfo &STI, unsigned CPUID)";

const VARIANT_METHOD: &str = "resolveVariantSchedClass(unsigned SchedClass, const MCInst *MI, const \
    MCInstrInfo *MCII, unsigned CPUID) const";

pub fn mc_subtarget(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    out.namespace(&format!("{t}_MC"), |out| {
        wln!(out, "{MC_RESOLVER} {{");
        resolvers::variant_switch(plan, true, out).map(|()| wln!(out, "  return 0; // Unresolved.\n}}"))
    })?;
    let overrides = plan.overrides;
    let names = if plan.storage.is_some() { "StringTable" } else { "ArrayRef<StringRef>" };
    let (models_parameter, models) = if plan.release.has_machine_model_array() {
        (" const MCSchedModel *PSM,", " PSM,")
    } else {
        ("", "")
    };
    wln!(
        out,
        "struct {t}GenMCSubtargetInfo : public MCSubtargetInfo {{
  {t}GenMCSubtargetInfo(const Triple &TT, StringRef CPU, StringRef TuneCPU, StringRef FS,
      {names} PN, ArrayRef<SubtargetFeatureKV> PF, ArrayRef<SubtargetSubTypeKV> PD,{models_parameter}
      const MCWriteProcResEntry *WPR, const MCWriteLatencyEntry *WL, const MCReadAdvanceEntry *RA,
      const InstrStage *IS, const unsigned *OC, const unsigned *FP)
      : MCSubtargetInfo(TT, CPU, TuneCPU, FS, PN, PF, PD,{models} WPR, WL, RA, IS, OC, FP) {{}}

  unsigned {VARIANT_METHOD} {overrides} {{
    return {t}_MC::resolveVariantSchedClassImpl(SchedClass, MI, MCII, *this, CPUID);
  }}"
    );
    hw_modes::declare(plan, out);
    if plan.resolves_cpu_aliases {
        wln!(
            out,
            "  bool isCPUStringValid(StringRef CPU) const {overrides} {{
    CPU = AArch64::resolveCPUAlias(CPU);
    return MCSubtargetInfo::isCPUStringValid(CPU);
  }}"
        );
    }
    wln!(out, "}};\n");
    hw_modes::define(plan, &format!("{t}GenMCSubtargetInfo"), true, out)?;

    wln!(out, "static inline MCSubtargetInfo *create{t}MCSubtargetInfoImpl(");
    wln!(out, "    const Triple &TT, StringRef CPU, StringRef TuneCPU, StringRef FS) {{");
    plan.resolve_aliases(out);
    wln!(
        out,
        "  return new {t}GenMCSubtargetInfo(TT, CPU, TuneCPU, FS,{});\n}}",
        table_arguments(plan, true)
    );
    Ok(())
}

pub fn declaration(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let (t, overrides) = (plan.target, plan.overrides);
    wln!(
        out,
        "class DFAPacketizer;

namespace {t}_MC {{
{MC_RESOLVER};
}} // namespace {t}_MC

struct {t}GenSubtargetInfo : public TargetSubtargetInfo {{
  explicit {t}GenSubtargetInfo(const Triple &TT, StringRef CPU, StringRef TuneCPU, StringRef FS);

public:
  unsigned resolveSchedClass(unsigned SchedClass, const MachineInstr *DefMI,
                             const TargetSchedModel *SchedModel) const {overrides};
  unsigned {VARIANT_METHOD} {overrides};
  DFAPacketizer *createDFAPacketizer(const InstrItineraryData *IID) const;"
    );
    hw_modes::enumeration(plan, out);
    hw_modes::declare(plan, out);
    if !plan.fusions.is_empty() {
        wln!(out, "  std::vector<MacroFusionPredTy> getMacroFusions() const {overrides};");
    }
    if plan.release.has_inline_behaviors() {
        for behavior in features::INLINE_BEHAVIORS {
            wln!(out, "  const FeatureBitset &get{behavior}Features() const override;");
        }
    }
    resolvers::declare_opcode_functions(plan, false, out)?;
    wln!(out, "}};");
    Ok(())
}

const TABLES: [(&str, &str); 3] = [
    ("llvm::MCWriteProcResEntry", "WriteProcResTable"),
    ("llvm::MCWriteLatencyEntry", "WriteLatencyTable"),
    ("llvm::MCReadAdvanceEntry", "ReadAdvanceTable"),
];

const ITINERARY_TABLES: [(&str, &str); 3] =
    [("llvm::InstrStage", "Stages"), ("unsigned", "OperandCycles"), ("unsigned", "ForwardingPaths")];

pub fn definition(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    let class = format!("{t}GenSubtargetInfo");
    wln!(out, "extern const llvm::StringRef {t}Names[];");
    if let Some(storage) = &plan.storage {
        if !plan.features.named.is_empty() {
            wln!(out, "{};", storage.features.declaration(t));
        }
        wln!(out, "{};", storage.processors.declaration(t));
    } else {
        wln!(out, "extern const llvm::SubtargetFeatureKV {t}FeatureKV[];");
        wln!(out, "extern const llvm::SubtargetSubTypeKV {t}SubTypeKV[];");
    }
    if plan.release.has_machine_model_array() {
        wln!(out, "extern const llvm::MCSchedModel {t}SchedModels[];");
    }
    for (element, name) in TABLES.iter().chain(ITINERARY_TABLES.iter().filter(|_| plan.has_itineraries)) {
        wln!(out, "extern const {element} {t}{name}[];");
    }
    let cpus = match plan.resolves_cpu_aliases {
        true => "AArch64::resolveCPUAlias(CPU), AArch64::resolveCPUAlias(TuneCPU)",
        false => "CPU, TuneCPU",
    };
    wln!(
        out,
        "
{class}::{class}(const Triple &TT, StringRef CPU, StringRef TuneCPU, StringRef FS)
    : TargetSubtargetInfo(TT, {cpus}, FS,{}) {{}}

unsigned {class}::resolveSchedClass(unsigned SchedClass, const MachineInstr *MI,
    const TargetSchedModel *SchedModel) const {{",
        table_arguments(plan, false)
    );
    for prolog in plan.records.defs_of_optional("PredicateProlog") {
        wln!(out, "{}", prolog.string("Code")?);
    }
    resolvers::variant_switch(plan, false, out)?;
    wln!(
        out,
        r#"  report_fatal_error("this scheduling class has no variants to choose from");
}}

unsigned {class}::{VARIANT_METHOD} {{
  return {t}_MC::resolveVariantSchedClassImpl(SchedClass, MI, MCII, *this, CPUID);
}}
"#
    );
    resolvers::define_opcode_functions(plan, false, out)?;
    hw_modes::define(plan, &class, false, out)?;
    if !plan.fusions.is_empty() {
        wln!(out, "std::vector<MacroFusionPredTy> {class}::getMacroFusions() const {{");
        wln!(out, "  std::vector<MacroFusionPredTy> Fusions;");
        for fusion in &plan.fusions {
            wln!(out, "  if (hasFeature({t}::{fusion})) Fusions.push_back(llvm::is{fusion});");
        }
        wln!(out, "  return Fusions;\n}}");
    }
    if plan.release.has_inline_behaviors() {
        features::inline_lists(plan, &class, out)?;
    }
    Ok(())
}
