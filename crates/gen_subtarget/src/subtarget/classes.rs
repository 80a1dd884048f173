//! The two generated C++ classes: one for the MC layer and one for code generation.

use cpp_writer::{CppWriter, wln};
use td_source::Result;

use super::{Plan, hw_modes, resolvers};

/// The constructor arguments that name the tables. `wrap` spells an array, given its name and length.
fn table_arguments(plan: &Plan, wrap: fn(String, usize) -> String) -> String {
    let t = plan.target;
    let lists = [
        ("Names", plan.features.cpu_names.len()),
        ("FeatureKV", plan.features.named.len()),
        ("SubTypeKV", plan.processors.all.len()),
    ];
    let lists = lists
        .map(|(name, len)| if len == 0 { "{}".into() } else { wrap(format!("{t}{name}"), len) })
        .join(", ");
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
    wln!(
        out,
        "struct {t}GenMCSubtargetInfo : public MCSubtargetInfo {{
  {t}GenMCSubtargetInfo(const Triple &TT, StringRef CPU, StringRef TuneCPU, StringRef FS,
      ArrayRef<StringRef> PN, ArrayRef<SubtargetFeatureKV> PF, ArrayRef<SubtargetSubTypeKV> PD,
      const MCWriteProcResEntry *WPR, const MCWriteLatencyEntry *WL, const MCReadAdvanceEntry *RA,
      const InstrStage *IS, const unsigned *OC, const unsigned *FP)
      : MCSubtargetInfo(TT, CPU, TuneCPU, FS, PN, PF, PD, WPR, WL, RA, IS, OC, FP) {{}}

  unsigned {VARIANT_METHOD} override {{
    return {t}_MC::resolveVariantSchedClassImpl(SchedClass, MI, MCII, *this, CPUID);
  }}"
    );
    hw_modes::declare(plan, out);
    if plan.resolves_cpu_aliases {
        out.push_str(
            "  bool isCPUStringValid(StringRef CPU) const override {
    CPU = AArch64::resolveCPUAlias(CPU);
    return MCSubtargetInfo::isCPUStringValid(CPU);
  }
",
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
        table_arguments(plan, |name, _| name)
    );
    Ok(())
}

pub fn declaration(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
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
                             const TargetSchedModel *SchedModel) const override;
  unsigned {VARIANT_METHOD} override;
  DFAPacketizer *createDFAPacketizer(const InstrItineraryData *IID) const;"
    );
    hw_modes::enumeration(plan, out);
    hw_modes::declare(plan, out);
    if !plan.fusions.is_empty() {
        wln!(out, "  std::vector<MacroFusionPredTy> getMacroFusions() const override;");
    }
    resolvers::declare_opcode_functions(plan, false, out)?;
    wln!(out, "}};");
    Ok(())
}

const TABLES: [(&str, &str); 6] = [
    ("llvm::StringRef", "Names"),
    ("llvm::SubtargetFeatureKV", "FeatureKV"),
    ("llvm::SubtargetSubTypeKV", "SubTypeKV"),
    ("llvm::MCWriteProcResEntry", "WriteProcResTable"),
    ("llvm::MCWriteLatencyEntry", "WriteLatencyTable"),
    ("llvm::MCReadAdvanceEntry", "ReadAdvanceTable"),
];

const ITINERARY_TABLES: [(&str, &str); 3] =
    [("llvm::InstrStage", "Stages"), ("unsigned", "OperandCycles"), ("unsigned", "ForwardingPaths")];

pub fn definition(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    let class = format!("{t}GenSubtargetInfo");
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
        table_arguments(plan, |name, len| format!("ArrayRef({name}, {len})"))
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
    Ok(())
}
