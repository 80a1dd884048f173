//! The features, the processors that have them, and the code that applies them.

use cpp_writer::{Comment, CppWriter, Literal, std_sort, w, wln};
use llvm_model::scheduling::{Processors, sorted_by_unique_name};
use llvm_tree::data::FeatureLimits;
use rustc_hash::{FxHashMap, FxHashSet};
use td_records::{Record, Records};
use td_source::{Diagnostic, Result, bail};

use super::Plan;
use super::storage::Table;

struct Feature<'r> {
    def: Record<'r>,
    member: &'r str,
    value: &'r str,
}

impl Feature<'_> {
    fn is_switch(&self) -> bool {
        matches!(self.value, "true" | "false")
    }
}

pub struct Features<'r> {
    /// In bit order.
    all: Vec<Feature<'r>>,
    bits: FxHashMap<Record<'r>, usize>,
    /// In LLVM's `FeatureBitset`.
    pub words: usize,
    /// Those with a command-line name, sorted by it.
    pub named: Vec<Record<'r>>,
    /// Of processors and their aliases, sorted.
    pub cpu_names: Vec<&'r str>,
}

impl<'r> Features<'r> {
    pub fn read(
        records: &'r Records,
        FeatureLimits { words, most_features }: FeatureLimits,
        processors: &Processors<'r>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let defs = records.defs_of_optional("SubtargetFeature");
        if let Some(extra) = defs.get(most_features) {
            bail!(extra, "`{extra}` is one subtarget feature too many: LLVM has room for {most_features}");
        }
        let (mut all, mut named) = (Vec::new(), Vec::new());
        for &def in &defs {
            if def.defs("Implies")?.contains(&def) {
                bail!(def, "the feature `{def}` implies itself, so LLVM would never finish switching it on");
            }
            all.push(Feature { def, member: def.string("FieldName")?, value: def.string("Value")? });
            named.extend((!def.string("Name")?.is_empty()).then_some(def));
        }
        let cpus =
            processors.all.iter().map(|entry| entry.0).chain(records.defs_of_optional("ProcessorAlias"));
        let mut cpu_names = cpus.map(|def| def.string("Name")).collect::<Result<Vec<_>>>()?;
        cpu_names.sort_unstable();
        for &(processor, _) in &processors.all {
            warn_about_repeats(processor, warnings)?;
        }
        let named = sorted_by_unique_name(named, "subtarget feature")?;
        Ok(Features { all, bits: defs.into_iter().zip(0..).collect(), words, named, cpu_names })
    }

    fn by_member(&self) -> Vec<&Feature<'r>> {
        let mut sorted: Vec<_> = self.all.iter().collect();
        std_sort(&mut sorted, |a, b| a.member < b.member);
        sorted
    }

    fn write_mask(&self, owner: Record<'r>, field: &str, out: &mut CppWriter) -> Result<()> {
        let mut words = vec![0u64; self.words];
        for bit in owner.defs(field)?.iter().filter_map(|feature| self.bits.get(feature)) {
            words[bit / 64] |= 1 << (bit % 64);
        }
        out.push_str("{ { { ");
        out.join(words, ", ", |out, word| w!(out, "{word:#x}ULL"));
        out.push_str(" } } }");
        Ok(())
    }
}

fn warn_about_repeats(processor: Record, warnings: &mut Vec<Diagnostic>) -> Result<()> {
    let (cpu, features) = (processor.string("Name")?, processor.defs("Features")?);
    for (field, earlier) in [("Features", &[][..]), ("TuneFeatures", &features)] {
        let mut seen = FxHashSet::default();
        for feature in processor.defs(field)? {
            if !seen.insert(feature) {
                warnings.push(
                    processor.warning(format!("the processor `{cpu}` lists `{feature}` twice in `{field}`")),
                );
            } else if earlier.contains(&feature) {
                warnings.push(processor.warning(format!(
                    "the processor `{cpu}` lists `{feature}` in both `Features` and `{field}`"
                )));
            }
        }
    }
    Ok(())
}

pub fn enumeration(plan: &Plan, out: &mut CppWriter) {
    let all = &plan.features.all;
    if !all.is_empty() {
        out.namespace(plan.target, |out| {
            wln!(out, "enum {{");
            all.iter().enumerate().for_each(|(bit, feature)| wln!(out, "  {} = {bit},", feature.def));
            wln!(out, "  NumSubtargetFeatures = {}\n}};", all.len());
        });
    }
}

/// The `InlineBehavior`s whose features a subtarget lists.
pub const INLINE_BEHAVIORS: [&str; 3] = ["InlineIgnore", "InlineInverse", "InlineMustMatch"];

pub fn inline_lists(plan: &Plan, class: &str, out: &mut CppWriter) -> Result<()> {
    let sorted = plan.features.by_member();
    for behavior in INLINE_BEHAVIORS {
        wln!(out, "\nconst FeatureBitset &{class}::get{behavior}Features() const {{");
        wln!(out, "  static constexpr FeatureBitset Features = {{");
        for Feature { def, .. } in &sorted {
            if def.optional_def("InlineBehavior")?.is_some_and(|its| its.name() == behavior) {
                wln!(out, "    {}::{def},", plan.target);
            }
        }
        wln!(out, "  }};\n  return Features;\n}}");
    }
    Ok(())
}

pub fn macro_calls(plan: &Plan, out: &mut CppWriter) {
    let sorted = plan.features.by_member();
    wln!(out, "// Member, initial value, getter.");
    for feature in sorted.into_iter().filter(|feature| feature.is_switch() && !feature.member.contains('[')) {
        let mut getter = feature.member.to_owned();
        getter.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
        wln!(out, "GET_SUBTARGETINFO_MACRO({}, {}, {getter})", feature.member, feature.value == "false");
    }
}

pub fn feature_table(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let (t, features) = (plan.target, &plan.features);
    if features.named.is_empty() {
        return Ok(());
    }
    wln!(out, "// Name, description, bit, implied features. Sorted by name, for binary search.");
    let table = plan.storage.as_ref().map(|storage| &storage.features);
    match table {
        Some(table) => wln!(out, "{} = {{\n  {{", table.declaration(t)),
        None => wln!(out, "extern const llvm::SubtargetFeatureKV {t}FeatureKV[] = {{"),
    }
    for (row, &feature) in features.named.iter().enumerate() {
        let (name, description) = (feature.string("Name")?, feature.string("Desc")?);
        w!(out, "  {{ {}, {}, {t}::{feature}, ", cell(table, row, name), cell(table, row, description));
        features.write_mask(feature, "Implies", out)?;
        wln!(out, " }},");
    }
    match table {
        Some(table) => table.finish(out, plan.release),
        None => wln!(out, "}};\n"),
    }
    Ok(())
}

fn cell(table: Option<&Table>, row: usize, text: &str) -> String {
    table.map_or_else(|| Literal(text).to_string(), |table| table.distance(row, text))
}

pub fn processor_tables(plan: &Plan, out: &mut CppWriter) -> Result<()> {
    let (t, features) = (plan.target, &plan.features);
    wln!(out, "// Name, features, tuning features, machine model. Sorted by name, for binary search.");
    let table = plan.storage.as_ref().map(|storage| &storage.processors);
    match table {
        Some(table) => wln!(out, "{} = {{\n  {{", table.declaration(t)),
        None => wln!(out, "extern const llvm::SubtargetSubTypeKV {t}SubTypeKV[] = {{"),
    }
    for (row, &(processor, model)) in plan.processors.all.iter().enumerate() {
        let (name, model_name) = (processor.string("Name")?, &plan.processors[model].name);
        w!(out, "  {{ {}, ", cell(table, row, name));
        for field in ["Features", "TuneFeatures"] {
            features.write_mask(processor, field, out)?;
            out.push_str(", ");
        }
        match plan.release.has_machine_model_array() {
            true => wln!(out, "{} }}, // {}, {model_name}", model.index(), Comment(name)),
            false => wln!(out, "&{model_name} }},"),
        }
    }
    if let Some(table) = table {
        table.finish(out, plan.release);
        return Ok(());
    }
    wln!(out, "}};\n\n// What -mcpu accepts.\nextern const llvm::StringRef {t}Names[] = {{");
    features.cpu_names.iter().for_each(|name| wln!(out, "  {},", Literal(name)));
    wln!(out, "}};\n");
    Ok(())
}

pub fn parser(plan: &Plan, out: &mut CppWriter) {
    let t = plan.target;
    for header in ["ADT/BitmaskEnum", "Support/Debug", "Support/raw_ostream"] {
        wln!(out, "#include \"llvm/{header}.h\"");
    }
    plan.include_aliases(out);
    wln!(
        out,
        r#"
// Sets the members that the processor and the feature string call for. A number only ever goes up.
void llvm::{t}Subtarget::ParseSubtargetFeatures(StringRef CPU, StringRef TuneCPU, StringRef FS) {{
  LLVM_DEBUG(dbgs() << "\nFeatures:" << FS << "\nCPU:" << CPU << "\nTuneCPU:" << TuneCPU << "\n\n");"#
    );
    if !plan.features.all.is_empty() {
        plan.resolve_aliases(out);
        wln!(
            out,
            "  InitMCProcessorInfo(CPU, TuneCPU, FS);\n  const FeatureBitset &Bits = getFeatureBits();"
        );
    }
    for feature @ Feature { def, member, value } in &plan.features.all {
        match feature.is_switch() {
            true => wln!(out, "  if (Bits[{t}::{def}]) {member} = {value};"),
            false => wln!(out, "  if (Bits[{t}::{def}] && {member} < {value}) {member} = {value};"),
        }
    }
    wln!(out, "}}");
}
