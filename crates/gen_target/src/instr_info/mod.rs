//! `-gen-instr-info`: the opcodes, their descriptions, and the optional tables about them.

mod descriptions;
mod features;
mod mappings;
mod mc_desc;
mod named_operands;
mod operand_types;

use cpp_writer::{CppWriter, put, w, wln};
use gen_api::{Job, Output};
use llvm_model::Models;
use llvm_model::instructions::{Deprecation, Instructions};
use llvm_model::scheduling::{PredicateWriter, SchedClasses, helper_functions};
use llvm_release::Release;
use td_records::{Record, Records};
use td_source::{Result, bail, collect_all};

struct Plan<'a, 'r> {
    records: &'r Records,
    release: Release,
    target: &'r str,
    /// The C++ type in which functions take an opcode.
    opcode_type: &'static str,
    namespace: &'r str,
    instructions: &'a Instructions<'r>,
    /// By opcode.
    deprecations: Vec<Option<Deprecation<'r>>>,
    /// The defs of `RegClassByHwMode`.
    classes_by_mode: Vec<Record<'r>>,
    mode_count: usize,
}

pub fn generate(job: &Job, output: &mut Output) -> Result<()> {
    let (records, models) = (job.records, job.models);
    let (t, instructions) = (models.target()?.name, models.instructions()?);
    if instructions.namespace.is_empty() {
        bail!(records, "the target has no instruction with a `Namespace` of its own");
    }
    let plan = Plan {
        records,
        release: job.release,
        target: t,
        opcode_type: if job.release.has_wide_opcode_parameters() { "uint32_t" } else { "uint16_t" },
        namespace: instructions.namespace,
        instructions,
        deprecations: collect_all(instructions.all().iter().map(|instruction| instruction.deprecation()))?,
        classes_by_mode: records.defs_of_optional("RegClassByHwMode"),
        mode_count: models.hw_modes()?.count(),
    };
    let (table, mappings) = match (descriptions::Table::new(models), mappings::read(records, instructions)) {
        (Ok(table), Ok(mappings)) => (table, mappings),
        (table, mappings) => return collect_all([mappings.map(drop), table.map(drop)]).map(drop),
    };
    let helpers = helper_functions(records)?;

    let out = &mut output.main;
    out.banner("Instructions", records.input_name());
    enumerations(&plan, models.sched_classes()?, out);
    mc_desc::print(&plan, job, &table, out)?;
    out.section("GET_INSTRINFO_HEADER", |out| header(&plan, out))?;
    out.section("GET_INSTRINFO_HELPER_DECLS", |out| {
        declare_helpers(&helpers, "static ", "MachineInstr", out)
    })?;
    out.section("GET_INSTRINFO_HELPERS", |out| define_helpers(models, &helpers, false, out))?;
    out.section("GET_INSTRINFO_CTOR_DTOR", |out| out.namespace("llvm", |out| constructor(&plan, out)));
    named_operands::print(&plan, out)?;
    operand_types::print_types(&plan, job.options.instr_info_expand_mi_operand_info, out)?;
    operand_types::print_logical_sizes(&plan, out)?;
    out.section("GET_INSTRINFO_MC_HELPER_DECLS", |out| {
        wln!(out, "namespace llvm {{\nclass MCInst;\nclass FeatureBitset;\n\nnamespace {t}_MC {{");
        declare_helpers(&helpers, "", "MCInst", out).map(|()| {
            wln!(out, "void verifyInstructionPredicates(unsigned Opcode, const FeatureBitset &Features);");
            wln!(out, "}} // namespace {t}_MC\n}} // namespace llvm");
        })
    })?;
    out.section("GET_INSTRINFO_MC_HELPERS", |out| {
        out.namespace(&format!("llvm::{t}_MC"), |out| define_helpers(models, &helpers, true, out))
    })?;
    features::print(&plan, models.assembler_features()?, out)?;
    mappings::print(&plan, &mappings, out);
    Ok(())
}

impl Plan<'_, '_> {
    /// A guarded section inside the instructions' namespace, or inside `inner` (`::Name`) in that.
    fn section<T>(
        &self,
        guard: &str,
        inner: &str,
        out: &mut CppWriter,
        body: impl FnOnce(&mut CppWriter) -> T,
    ) -> T {
        out.section(guard, |out| out.namespace(&format!("llvm::{}{inner}", self.namespace), body))
    }

    fn has_deprecated_features(&self) -> bool {
        self.deprecations.iter().any(|each| matches!(each, Some(Deprecation::Feature(_))))
    }

    fn has_deprecation_functions(&self) -> bool {
        self.deprecations.iter().flatten().any(|each| !matches!(each, Deprecation::Feature(_)))
    }

    /// The first arguments of `InitMCInstrInfo`, and the last two if the target has them.
    fn mc_arguments(&self) -> (String, Option<String>) {
        let t = self.target;
        let optional =
            |present: bool, name: &str| if present { format!("{t}{name}") } else { "nullptr".into() };
        let features = optional(self.has_deprecated_features(), "InstrDeprecationFeatures");
        let plural = if self.release.has_deprecation_switch() { "" } else { "s" };
        let functions =
            optional(self.has_deprecation_functions(), &format!("InstrComplexDeprecationInfo{plural}"));
        let (count, by_mode) = (self.instructions.all().len(), self.classes_by_mode.len());
        (
            format!(
                "{t}Descs.Insts, {t}InstrNameIndices, {t}InstrNameData,\n      {features}, {functions}, {count}"
            ),
            (by_mode > 0).then(|| format!("&{t}RegClassByHwModeTables[0][0], {by_mode}")),
        )
    }

    fn deprecation_signature(&self) -> String {
        let t = self.target;
        format!(
            "bool {t}InstrComplexDeprecationInfo(MCInst &Inst, const MCSubtargetInfo &STI, std::string &Info)"
        )
    }

    fn class_table_declaration(&self) -> String {
        format!(
            "extern const int16_t {}RegClassByHwModeTables[{}][{}]",
            self.target,
            self.mode_count,
            self.classes_by_mode.len()
        )
    }
}

fn enumerations(plan: &Plan, classes: &SchedClasses, out: &mut CppWriter) {
    plan.section("GET_INSTRINFO_ENUM", "", out, |out| {
        let all = plan.instructions.all();
        wln!(out, "enum {{");
        all.iter().for_each(|instruction| {
            put!(out, "  ", instruction.name, " = ", instruction.opcode.index(), ",\n")
        });
        wln!(out, "  INSTRUCTION_LIST_END = {}\n}};", all.len());
        if !plan.classes_by_mode.is_empty() {
            wln!(out, "\nenum RegClassByHwModeUses : uint16_t {{");
            plan.classes_by_mode.iter().for_each(|class| wln!(out, "  {class},"));
            wln!(out, "}};");
        }
    });
    plan.section("GET_INSTRINFO_SCHED_ENUM", "::Sched", out, |out| {
        wln!(out, "enum {{");
        classes
            .all()
            .iter()
            .enumerate()
            .for_each(|(number, class)| put!(out, "  ", class.name, " = ", number, ",\n"));
        wln!(out, "  SCHED_LIST_END = {}\n}};", classes.all().len());
    });
}

fn header(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    out.namespace("llvm", |out| {
        wln!(
            out,
            "struct {t}GenInstrInfo : public TargetInstrInfo {{
  explicit {t}GenInstrInfo(const TargetSubtargetInfo &STI, const TargetRegisterInfo &TRI,
      unsigned CFSetupOpcode = ~0u, unsigned CFDestroyOpcode = ~0u,
      unsigned CatchRetOpcode = ~0u, unsigned ReturnOpcode = ~0u);
  ~{t}GenInstrInfo() override = default;
}};"
        );
        if !plan.classes_by_mode.is_empty() {
            wln!(out, "{};", plan.class_table_declaration());
        }
    });
    out.namespace(&format!("llvm::{}", plan.namespace), |out| {
        wln!(out, "// The positions of named parts within compound operands.");
        for operand in plan.records.defs_of_optional("Operand").into_iter().filter(|def| !def.is_anonymous())
        {
            let parts = operand.dag("MIOperandInfo")?;
            for (at, name) in (0..parts.len()).filter_map(|at| Some((at, parts.arg_name(at)?))) {
                wln!(out, "constexpr unsigned SUBOP_{operand}_{name} = {at};");
            }
        }
        Ok(())
    })
}

fn declare_helpers(helpers: &[Record], storage: &str, instruction: &str, out: &mut CppWriter) -> Result<()> {
    for helper in helpers {
        wln!(out, "{storage}bool {}(const {instruction} &MI);", helper.string("FunctionName")?);
    }
    Ok(())
}

fn define_helpers(models: &Models, helpers: &[Record], for_mc: bool, out: &mut CppWriter) -> Result<()> {
    let target = models.target()?.name;
    for helper in helpers {
        let name = helper.string("FunctionName")?;
        match for_mc {
            true => wln!(out, "bool {name}(const MCInst &MI) {{"),
            false => wln!(out, "bool {target}InstrInfo::{name}(const MachineInstr &MI) {{"),
        }
        PredicateWriter::by_reference(models, for_mc).statement(helper.def("Body")?, 2, out)?;
        wln!(out, "}}\n");
    }
    Ok(())
}

fn constructor(plan: &Plan, out: &mut CppWriter) {
    let t = plan.target;
    wln!(out, "extern const {t}InstrTable {t}Descs;\nextern const unsigned {t}InstrNameIndices[];");
    wln!(out, "extern const char {t}InstrNameData[];");
    if plan.has_deprecated_features() {
        wln!(out, "extern const uint8_t {t}InstrDeprecationFeatures[];");
    }
    if plan.has_deprecation_functions() && plan.release.has_deprecation_switch() {
        wln!(out, "{};", plan.deprecation_signature());
    } else if plan.has_deprecation_functions() {
        wln!(out, "extern const MCInstrInfo::ComplexDeprecationPredicate {t}InstrComplexDeprecationInfos[];");
    }
    w!(
        out,
        "
{t}GenInstrInfo::{t}GenInstrInfo(const TargetSubtargetInfo &STI, const TargetRegisterInfo &TRI,
    unsigned CFSetupOpcode, unsigned CFDestroyOpcode, unsigned CatchRetOpcode, unsigned ReturnOpcode)
    : TargetInstrInfo(TRI, CFSetupOpcode, CFDestroyOpcode, CatchRetOpcode, ReturnOpcode"
    );
    match plan.mc_arguments() {
        (common, None) => wln!(out, ") {{\n  InitMCInstrInfo({common});\n}}"),
        (common, Some(by_mode)) => {
            wln!(
                out,
                ",\n        {t}RegClassByHwModeTables[STI.getHwMode(MCSubtargetInfo::HwMode_RegInfo)]) {{"
            );
            wln!(out, "  InitMCInstrInfo({common}, {by_mode});\n}}");
        }
    }
}
