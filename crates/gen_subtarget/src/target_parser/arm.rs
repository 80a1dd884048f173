//! `-gen-arm-target-def`: the architectures, processors and extensions of ARM and AArch64.

use cpp_writer::{Comment, CppWriter, LiteralBody, StringPool, default_macro, w, wln};
use gen_api::defs::{clash, sorted_by};
use gen_api::{Job, Output};
use rustc_hash::{FxHashMap, FxHashSet};
use td_records::{Record, RecordSet, Records};
use td_source::{Error, Result, bail, collect_all};

/// Writes strings as literals, or as offsets into a pool if there is one.
struct Strings(Option<StringPool>);

impl Strings {
    fn cell(&mut self, text: &str) -> String {
        match &mut self.0 {
            Some(pool) => format!("{} /* \"{}\" */", pool.add(text), Comment(text)),
            None => format!("\"{}\"", LiteralBody(text)),
        }
    }
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, out) = (job.records, &mut out.main);
    out.banner("ARM architectures, processors and extensions", records.input_name());
    write_field_values(out, job, "ARM_PROCESSOR_FAMILY", "ARMProcFamily")?;
    write_field_values(out, job, "ARM_ARCHITECTURE", "ARMArch")?;
    if records.class("Architecture64").is_none() {
        return Ok(());
    }
    let extensions = sorted_by(records.defs_of("Extension")?, |extension| extension.string("Name"))?;
    out.section_late_undef("EMIT_ARCHEXTKIND_ENUM", |out| -> Result<()> {
        wln!(out, "enum ArchExtKind : unsigned {{");
        for &(_, extension) in &extensions {
            wln!(out, "  {},", enumerator(extension)?);
        }
        wln!(out, "  AEK_NUM_EXTENSIONS\n}};");
        Ok(())
    })?;
    let strings = &mut Strings(job.release.pools_arm_strings().then(StringPool::new));
    out.section_late_undef("EMIT_EXTENSIONS", |out| write_extensions(out, strings, &extensions))?;
    out.section_late_undef("EMIT_FMV_INFO", |out| write_multiversioning(out, records, &extensions))?;
    out.section_late_undef("EMIT_EXTENSION_DEPENDENCIES", |out| write_dependencies(out, &extensions))?;
    out.section_late_undef("EMIT_ARCHITECTURES", |out| write_architectures(out, strings, records))?;
    out.section_late_undef("EMIT_CPU_ALIAS", |out| write_aliases(out, strings, records))?;
    out.section_late_undef("EMIT_CPU_INFO", |out| -> Result<()> {
        wln!(out, "inline constexpr CpuInfo CpuInfos[] = {{");
        let mut checked = FxHashSet::default();
        let processors = records.defs_of("ProcessorModel")?.into_iter();
        collect_all(processors.map(|processor| write_processor(out, strings, processor, &mut checked)))?;
        wln!(out, "}};");
        Ok(())
    })?;
    if let Some(pool) = &strings.0 {
        out.section_late_undef("EMIT_STRTAB", |out| {
            pool.write_table(out, "StrTab", job.options.long_string_literals)
        });
    }
    Ok(())
}

/// The values that features give to one member of the subtarget.
fn write_field_values(out: &mut CppWriter, job: &Job, name: &str, field: &str) -> Result<()> {
    let mut values = Vec::new();
    for feature in job.records.defs_of("SubtargetFeature")? {
        if feature.string("FieldName")? == field {
            values.push(feature.string("Value")?);
        }
    }
    default_macro(out, name, "(ENUM)");
    cpp_writer::string_map_order(values, job.release).iter().for_each(|value| wln!(out, "{name}({value})"));
    wln!(out, "#undef {name}\n");
    Ok(())
}

fn enumerator(extension: Record) -> Result<String> {
    Ok(extension.string("ArchExtKindSpelling")?.to_ascii_uppercase())
}

fn write_extensions(out: &mut CppWriter, strings: &mut Strings, extensions: &[(&str, Record)]) -> Result<()> {
    wln!(out, "inline constexpr ExtensionInfo Extensions[] = {{");
    for &(name, extension) in extensions {
        w!(out, "  {{{}, ", strings.cell(extension.string("UserVisibleName")?));
        match extension.string("UserVisibleAlias")? {
            "" if strings.0.is_none() => out.push_str("{}"),
            alias => out.push_str(&strings.cell(alias)),
        }
        w!(out, ", AArch64::{}", enumerator(extension)?);
        let (feature, summary) = (extension.string("ArchFeatureName")?, extension.string("Desc")?);
        for text in [feature, summary, &format!("+{name}"), &format!("-{name}")] {
            w!(out, ", {}", strings.cell(text));
        }
        wln!(out, "}},");
    }
    wln!(out, "}};");
    Ok(())
}

fn write_multiversioning(
    out: &mut CppWriter,
    records: &Records,
    extensions: &[(&str, Record)],
) -> Result<()> {
    let mut by_name = FxHashMap::default();
    for &(name, extension) in extensions {
        let visible = extension.string("UserVisibleName")?;
        by_name.insert(if visible.is_empty() { name } else { visible }, extension);
    }
    let versions = records.defs_of_optional("FMVExtension");
    wln!(out, "const std::vector<llvm::AArch64::FMVInfo>& llvm::AArch64::getFMVInfo() {{");
    wln!(out, "  static std::vector<FMVInfo> I;\n  if(I.size()) return I;\n  I.reserve({});", versions.len());
    for version in versions {
        let (bit, kind) = match by_name.get(version.string("BackendFeature")?) {
            Some(&extension) => (version.string("FeatureBit")?, enumerator(extension)?),
            None => ("std::nullopt", "std::nullopt".into()),
        };
        let (name, priority) = (LiteralBody(version.string("Name")?), version.string("PriorityBit")?);
        wln!(out, "  I.emplace_back(\"{name}\", {bit}, {priority}, {kind});");
    }
    wln!(out, "  return I;\n}}");
    Ok(())
}

fn write_dependencies(out: &mut CppWriter, extensions: &[(&str, Record)]) -> Result<()> {
    wln!(out, "inline constexpr ExtensionDependency ExtensionDependencies[] = {{");
    for &(_, extension) in extensions {
        for implied in extension.defs("Implies")? {
            if implied.get_set("ArchExtKindSpelling").is_some() {
                wln!(out, "  {{{}, {}}},", enumerator(implied)?, enumerator(extension)?);
            }
        }
    }
    // The format always has this row: RCPC3 implies RCPC through a feature that is no extension.
    wln!(out, "  {{AEK_RCPC, AEK_RCPC3}},\n}};");
    Ok(())
}

struct Version<'r> {
    major: i64,
    minor: i64,
    profile: &'r str,
}

impl<'r> Version<'r> {
    fn of(architecture: Record<'r>) -> Result<Self> {
        let profile = architecture.string("Profile")?;
        if !matches!(profile, "a" | "r") {
            let message =
                format!("the profile of `{architecture}` must be \"a\" or \"r\", not \"{profile}\"");
            return Err(architecture.field_error("Profile", message).into());
        }
        Ok(Version { major: architecture.int("Major")?, minor: architecture.int("Minor")?, profile })
    }

    fn number(&self, point: char) -> String {
        if self.minor == 0 { self.major.to_string() } else { format!("{}{point}{}", self.major, self.minor) }
    }

    fn variable(&self) -> String {
        format!("ARMV{}{}", self.number('_'), self.profile.to_ascii_uppercase())
    }
}

fn write_architectures(out: &mut CppWriter, strings: &mut Strings, records: &Records) -> Result<()> {
    let architectures = records.defs_of("Architecture64")?;
    let versions = collect_all(architectures.iter().copied().map(Version::of))?;
    let (is_one_array, count) = (strings.0.is_some(), versions.len());
    if is_one_array {
        wln!(out, "inline constexpr std::array<ArchInfo, {count}> ArchInfos = {{{{");
    }
    for (architecture, version) in architectures.iter().zip(&versions) {
        let Version { major, minor, profile } = version;
        if !is_one_array {
            w!(out, "inline constexpr ArchInfo {} = ", version.variable());
        }
        wln!(out, "{{\n  VersionTuple{{{major}, {minor}}},\n  {}Profile,", profile.to_ascii_uppercase());
        wln!(out, "  {},", strings.cell(&format!("armv{}-{profile}", version.number('.'))));
        wln!(out, "  {},", strings.cell(&format!("+{}", architecture.string("Name")?)));
        w!(out, "  (AArch64::ExtensionBitset({{");
        for extension in architecture.defs("DefaultExts")? {
            w!(out, "AArch64::{}, ", enumerator(extension)?);
        }
        wln!(out, "}}))\n}}{}", if is_one_array { ',' } else { ';' });
    }
    if is_one_array {
        wln!(out, "}}}};");
        for (number, version) in versions.iter().enumerate() {
            wln!(out, "static constexpr const ArchInfo &{} = ArchInfos[{number}];", version.variable());
        }
    } else {
        wln!(out, "\nstatic constexpr std::array<const ArchInfo *, {count}> ArchInfos = {{");
        versions.iter().for_each(|version| wln!(out, "  &{},", version.variable()));
        wln!(out, "}};");
    }
    Ok(())
}

fn write_aliases(out: &mut CppWriter, strings: &mut Strings, records: &Records) -> Result<()> {
    let named = |def| Ok((Record::string(def, "Name")?, def));
    let processors: FxHashMap<&str, Record> =
        records.defs_of("ProcessorModel")?.into_iter().map(named).collect::<Result<_>>()?;
    let mut taken = processors.clone();
    let mut errors = Vec::new();
    wln!(out, "inline constexpr Alias CpuAliases[] = {{");
    for alias in records.defs_of("ProcessorAlias")? {
        let (name, meaning) = (alias.string("Name")?, alias.string("Alias")?);
        if !processors.contains_key(meaning) {
            let error = alias
                .error(format!("the alias `{name}` stands for `{meaning}`, but no processor has that name"));
            errors.push(error.suggest(meaning, itertools::sorted(processors.keys().copied())));
        }
        if let Some(other) = taken.insert(name, alias) {
            let error =
                alias.error(format!("the alias `{name}` has the name of a processor or of another alias"));
            errors.push(error.note(other.span(), "the name is also used here"));
        }
        wln!(out, "  {{ {}, {} }},", strings.cell(name), strings.cell(meaning));
    }
    wln!(out, "}};");
    Error::if_any(errors)
}

fn write_processor<'r>(
    out: &mut CppWriter,
    strings: &mut Strings,
    processor: Record<'r>,
    checked: &mut FxHashSet<Record<'r>>,
) -> Result<()> {
    let (name, features) = (processor.string("Name")?, processor.defs("Features")?);
    let architectures: Vec<Record> =
        features.iter().copied().filter(|def| def.is_a("Architecture64")).collect();
    let architecture = match (name, &architectures[..]) {
        // Only code generation knows this name; users cannot choose it.
        ("apple-latest", _) => return Ok(()),
        ("generic", _) => processor.records().require_def("HasV8_0aOps")?,
        (_, &[only]) => only,
        (_, all) => bail!(
            processor,
            "`{name}` needs exactly one `Architecture64` among its features, but has {}",
            all.len()
        ),
    };
    if checked.insert(architecture) {
        check_defaults(architecture)?;
    }
    let mut reference = Version::of(architecture)?.variable();
    if strings.0.is_some() {
        let is_it = |def: &Record| Version::of(*def).is_ok_and(|version| version.variable() == reference);
        let Some(number) = processor.records().defs_of("Architecture64")?.iter().position(is_it) else {
            bail!(processor, "`{name}` needs `{architecture}` to be an `Architecture64`");
        };
        reference = format!("{number} /* {reference} */");
    }
    wln!(out, "  {{\n    {},\n    {reference},", strings.cell(name));
    wln!(out, "    AArch64::ExtensionBitset({{");
    let mut listed = FxHashMap::default();
    for extension in features.into_iter().filter(|feature| feature.is_a("Extension")) {
        let kind = enumerator(extension)?;
        wln!(out, "      AArch64::{kind},");
        match listed.insert(kind, extension) {
            None => {}
            Some(other) if other == extension => bail!(processor, "`{name}` lists `{extension}` twice"),
            Some(other) => {
                let message =
                    format!("`{name}` lists `{other}` and `{extension}`, which are the same extension");
                return Err(clash(processor, other, message).into());
            }
        }
    }
    wln!(out, "    }})\n  }},");
    Ok(())
}

/// An extension that users can name, and that an architecture requires, must be on by default.
fn check_defaults(architecture: Record) -> Result<()> {
    let mut implied = RecordSet::from_iter([architecture]);
    let mut next = 0;
    while let Some(&feature) = implied.get_index(next) {
        implied.extend(feature.defs("Implies")?);
        next += 1;
    }
    let defaults = architecture.defs("DefaultExts")?;
    let missing = implied.into_iter().filter(|def| def.is_a("ExtensionWithMArch") && !defaults.contains(def));
    let error = |feature| {
        architecture.error(format!("`{architecture}` implies `{feature}`, so its `DefaultExts` must list it"))
    };
    Error::if_any(missing.map(error).collect())
}
