//! Which features each opcode needs, and the checks against those that a subtarget has.

use std::collections::BTreeSet;

use cpp_writer::{CppWriter, put, unsigned_type_for, wln};
use indexmap::IndexMap;
use llvm_model::predicates::FeatureBits;
use rustc_hash::FxBuildHasher;
use td_records::Record;
use td_source::Result;

use super::Plan;

const SELECTION: &str = "\
#if (defined(ENABLE_INSTR_PREDICATE_VERIFIER) && !defined(NDEBUG)) || defined(GET_AVAILABLE_OPCODE_CHECKER)
#define GET_COMPUTE_FEATURES
#endif
";

const AVAILABILITY: &str = "bool isOpcodeAvailable(unsigned Opcode, const FeatureBitset &Features) {
  FeatureBitset AvailableFeatures = computeAvailableFeatures(Features);
  FeatureBitset RequiredFeatures = computeRequiredFeatures(Opcode);
  FeatureBitset MissingFeatures = (AvailableFeatures & RequiredFeatures) ^ RequiredFeatures;
  return !MissingFeatures.any();
}
";

pub fn print(plan: &Plan, bits: &FeatureBits, out: &mut CppWriter) -> Result<()> {
    let namespace = format!("llvm::{}_MC", plan.target);
    out.push_str(SELECTION);
    out.section("GET_COMPUTE_FEATURES", |out| {
        out.namespace(&namespace, |out| {
            bits.write_enum(out, &[]);
            out.push_str("inline ");
            bits.write_from_features(out, plan.target, "", "computeAvailableFeatures")?;
            requirements(plan, bits, out)
        })
    })?;
    out.section("GET_AVAILABLE_OPCODE_CHECKER", |out| {
        out.namespace(&namespace, |out| out.push_str(AVAILABILITY))
    });
    out.section("ENABLE_INSTR_PREDICATE_VERIFIER", |out| {
        wln!(out, "#include <sstream>\n");
        out.namespace(&namespace, |out| {
            wln!(out, "#ifndef NDEBUG");
            bits.write_names(out);
            wln!(out, "#endif\n");
            verifier(plan.target, out);
        });
    });
    Ok(())
}

fn set_name(predicates: &[&str]) -> String {
    if predicates.is_empty() { "CEFBS_None".into() } else { format!("CEFBS_{}", predicates.join("_")) }
}

fn requirements(plan: &Plan, bits: &FeatureBits, out: &mut CppWriter) -> Result<()> {
    let (all, field) = (plan.instructions.all(), plan.records.field("Predicates"));
    let mut by_list: IndexMap<_, Vec<&str>, FxBuildHasher> = IndexMap::default();
    let mut by_opcode = Vec::with_capacity(all.len());
    for instruction in all {
        let list = instruction.def.list(field)?;
        let entry = by_list.entry(list);
        by_opcode.push(entry.index());
        if let indexmap::map::Entry::Vacant(new) = entry {
            let tested = instruction.def.defs(field)?.into_iter().filter(|&each| bits.bit(each).is_some());
            new.insert(tested.map(Record::name).collect());
        }
    }
    let sets: BTreeSet<_> = by_list.values().map(|names| (names.len(), names)).collect();
    let entry = unsigned_type_for(sets.len());
    let sets = || sets.iter().map(|entry| entry.1).filter(|names| !names.is_empty());

    wln!(
        out,
        "inline FeatureBitset computeRequiredFeatures(unsigned Opcode) {{\n  enum : {entry} {{\n    CEFBS_None,"
    );
    sets().for_each(|names| wln!(out, "    {},", set_name(names)));
    wln!(out, "  }};\n\n  static constexpr FeatureBitset FeatureBitsets[] = {{\n    {{}},");
    for names in sets() {
        out.push_str("    {");
        out.join(names, ", ", |out, name| put!(out, "Feature_", name, "Bit"));
        out.push_str("},\n");
    }
    wln!(out, "  }};\n  static constexpr {entry} RequiredFeaturesRefs[] = {{");
    let names: Vec<_> = by_list.values().map(|names| set_name(names)).collect();
    all.iter()
        .zip(by_opcode)
        .for_each(|(instruction, list)| put!(out, "    ", names[list], ", // ", instruction.name, '\n'));
    wln!(out, "  }};\n\n  assert(Opcode < {} && \"no such opcode\");", all.len());
    wln!(out, "  return FeatureBitsets[RequiredFeaturesRefs[Opcode]];\n}}");
    Ok(())
}

fn verifier(t: &str, out: &mut CppWriter) {
    wln!(
        out,
        r#"// In builds with assertions, stops the compiler if the subtarget lacks something that the instruction needs.
void verifyInstructionPredicates(unsigned Opcode, const FeatureBitset &Features) {{
#ifndef NDEBUG
  const FeatureBitset Lacking = computeRequiredFeatures(Opcode) & ~computeAvailableFeatures(Features);
  if (Lacking.none())
    return;
  std::ostringstream Report;
  // LLVM's own tests look for this wording.
  Report << "Attempting to emit " << {t}InstrNameData + {t}InstrNameIndices[Opcode] << " instruction but the ";
  for (unsigned Bit = 0; SubtargetFeatureNames[Bit]; ++Bit)
    if (Lacking[Bit])
      Report << SubtargetFeatureNames[Bit] << ' ';
  Report << "predicate(s) are not met";
  report_fatal_error(Report.str().c_str());
#endif
}}"#
    );
}
