//! `-gen-target-features`: the features of any target, and which ones each processor has.

use cpp_writer::{CppWriter, LiteralBody, w, wln};
use gen_api::defs::{only_def, sorted_by};
use gen_api::{Job, Output};
use llvm_tree::data::FeatureLimits;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Result, bail};

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, out) = (job.records, &mut out.main);
    let target = only_def(records, "Target")?.name();
    let features = records.defs_of("SubtargetFeature")?;
    let FeatureLimits { words, most_features } = job.compiled_in.feature_limits;
    if let Some(extra) = features.get(most_features) {
        bail!(extra, "`{target}` has {} features, but LLVM has room for {most_features}", features.len());
    }
    let numbers: FxHashMap<Record, usize> = features.iter().copied().zip(0..).collect();
    let write_set = |out: &mut CppWriter, owner: Record, field: &str| -> Result<()> {
        let mut words = vec![0u64; words];
        for feature in owner.defs(field)? {
            let Some(number) = numbers.get(&feature) else {
                bail!(owner, "`{feature}`, in the `{field}` of `{owner}`, is not a `SubtargetFeature`");
            };
            words[number / 64] |= 1 << (number % 64);
        }
        out.push_str("{ { { ");
        words.iter().for_each(|word| w!(out, "{word:#x}ULL, "));
        wln!(out, "}} }} }} }},");
        Ok(())
    };

    out.banner("Features and processors", records.input_name());
    out.section("GET_SUBTARGETFEATURES_ENUM", |out| {
        out.namespace("llvm", |out| {
            if !features.is_empty() {
                wln!(out, "namespace {target} {{\nenum {{");
                features
                    .iter()
                    .enumerate()
                    .for_each(|(number, feature)| wln!(out, "  {feature} = {number},"));
                wln!(out, "  NumSubtargetFeatures = {}\n}};\n}} // namespace {target}", features.len());
            }
        });
    });
    let mut named = features.clone();
    named.retain(|feature| !matches!(feature.string("Name"), Ok("")));
    let named = sorted_by(named, |feature| feature.string("Name"))?;
    let processors = sorted_by(records.defs_of("Processor")?, |processor| processor.string("Name"))?;
    out.section("GET_SUBTARGETFEATURES_KV", |out| {
        out.namespace("llvm", |out| {
            if !named.is_empty() {
                wln!(out, "extern const llvm::BasicSubtargetFeatureKV Basic{target}FeatureKV[] = {{");
                for &(name, feature) in &named {
                    w!(out, "  {{ \"{}\", {target}::{feature}, ", LiteralBody(name));
                    write_set(out, feature, "Implies")?;
                }
                wln!(out, "}};\n");
            }
            wln!(out, "extern const llvm::BasicSubtargetSubTypeKV Basic{target}SubTypeKV[] = {{");
            for &(name, processor) in &processors {
                w!(out, "  {{ \"{}\", ", LiteralBody(name));
                write_set(out, processor, "Features")?;
            }
            wln!(out, "}};");
            Ok(())
        })
    })
}
