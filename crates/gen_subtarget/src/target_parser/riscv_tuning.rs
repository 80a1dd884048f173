//! The directives by which users turn RISC-V's tuning features on and off.

use cpp_writer::{Comment, CppWriter, LiteralBody, StringPool, wln};
use gen_api::Job;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Result, bail};

const DIRECTIVES: [&str; 2] = ["PositiveDirectiveName", "NegativeDirectiveName"];

pub(super) fn write(job: &Job, out: &mut CppWriter) -> Result<()> {
    let features = job.records.defs_of_optional("RISCVTuneFeature");
    let (mut pool, mut owners) = (StringPool::new(), FxHashMap::<&str, Record>::default());
    let (mut rows, mut implications) = (CppWriter::new(), CppWriter::new());
    for &feature in &features {
        let name = feature.string("Name")?;
        let offset = pool.add(name);
        rows.push_str("  { ");
        for field in DIRECTIVES {
            let directive = feature.string(field)?;
            if let Some(other) = owners.insert(directive, feature) {
                let error =
                    feature.error(format!("the tuning directive `{directive}` of `{feature}` is taken"));
                return Err(error.note(other.span(), format!("`{other}` has it too")).into());
            }
            rows.push_str(&format!("{}, ", pool.add(directive)));
        }
        wln!(rows, "{offset} }}, // {}", Comment(name));
    }
    for &feature in &features {
        let name = feature.string("Name")?;
        for implied in feature.defs("Implies")? {
            let other = implied.string("Name")?;
            let Some(offset) = pool.offset(other) else {
                bail!(feature, "`{feature}` implies `{implied}`, so that must be a `RISCVTuneFeature` too");
            };
            wln!(
                implications,
                "  {{ {}, {offset} }}, // {} implies {}",
                pool.add(name),
                Comment(name),
                Comment(other)
            );
        }
    }
    out.section("GET_TUNE_FEATURES", |out| {
        pool.write_table(out, "TuneFeatureStrings", job.options.long_string_literals);
        wln!(out, "\nstatic constexpr RISCVTuneFeature TuneFeatures[] = {{\n{}}};\n", *rows);
        wln!(
            out,
            "static constexpr RISCVImpliedTuneFeature ImpliedTuneFeatures[] = {{\n{}}};",
            *implications
        );
    });
    out.section("GET_CONFIGURABLE_TUNE_FEATURES", |out| write_processors(job, &pool, out))
}

fn write_processors(job: &Job, pool: &StringPool, out: &mut CppWriter) -> Result<()> {
    wln!(out, "static constexpr RISCVConfigurableTuneFeatures ConfigurableTuneFeatures[] = {{");
    for processor in job.records.defs_of_optional("ProcessorModel") {
        let name = LiteralBody(processor.string("Name")?);
        for (feature, field) in itertools::iproduct!(processor.defs("ConfigurableTuneFeatures")?, DIRECTIVES)
        {
            let directive = feature.string(field)?;
            let Some(offset) = pool.offset(directive) else {
                bail!(processor, "`{processor}` lists `{feature}`, which is not a `RISCVTuneFeature`");
            };
            wln!(out, "  {{ {{ \"{name}\" }}, {offset} }}, // {}", Comment(directive));
        }
    }
    wln!(out, "}};");
    Ok(())
}
