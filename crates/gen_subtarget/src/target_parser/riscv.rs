//! `-gen-riscv-target-def`: the extensions, profiles and processors of RISC-V.

use std::collections::BTreeMap;

use cpp_writer::{CppWriter, LiteralBody, default_macro, ifdef, w, wln};
use gen_api::defs::{clash, sorted_by};
use gen_api::{Job, Output};
use itertools::Itertools;
use td_records::{Record, Records};
use td_source::{Result, bail, collect_all};

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, out) = (job.records, &mut out.main);
    let extensions = sorted_by(records.defs_of_optional("RISCVExtension"), public_name)?;
    out.banner("RISC-V extensions, profiles and processors", records.input_name());
    out.section("GET_SUPPORTED_EXTENSIONS", |out| write_extensions(out, &extensions))?;
    out.section("GET_IMPLIED_EXTENSIONS", |out| write_implications(out, &extensions))?;
    out.section("GET_SUPPORTED_PROFILES", |out| {
        write_profiles(out, &records.defs_of_optional("RISCVProfile"))
    })?;
    let columns =
        "(ENUM, NAME, DEFAULT_MARCH, FAST_SCALAR_UNALIGN, FAST_VECTOR_UNALIGN, MVENDORID, MARCHID, MIMPID)";
    default_macro(out, "PROC", columns);
    collect_all(
        records.defs_of_optional("RISCVProcessorModel").into_iter().map(|def| write_processor(out, def)),
    )?;
    wln!(out, "#undef PROC\n");
    default_macro(out, "TUNE_PROC", "(ENUM, NAME)");
    for processor in records.defs_of_optional("RISCVTuneProcessorModel") {
        wln!(out, "TUNE_PROC({processor}, \"{}\")", LiteralBody(processor.string("Name")?));
    }
    wln!(out, "#undef TUNE_PROC\n");
    let guard = "GET_RISCVExtensionBitmaskTable_IMPL";
    if !job.release.has_riscv_tune_features() {
        return ifdef(out, guard, |out| write_bit_positions(out, records));
    }
    out.section_late_undef(guard, |out| write_bit_positions(out, records))?;
    super::riscv_tuning::write(job, out)
}

fn public_name<'r>(feature: Record<'r>) -> Result<&'r str> {
    feature.string("Name").map(|name| name.strip_prefix("experimental-").unwrap_or(name))
}

fn version(extension: Record) -> Result<(i64, i64)> {
    Ok((extension.int("MajorVersion")?, extension.int("MinorVersion")?))
}

const MATURITIES: [(bool, &str); 2] = [(false, "Supported"), (true, "SupportedExperimental")];

fn write_extensions(out: &mut CppWriter, extensions: &[(&str, Record)]) -> Result<()> {
    if extensions.is_empty() {
        return Ok(());
    }
    for (experimental, table) in MATURITIES {
        wln!(out, "static const RISCVSupportedExtension {table}Extensions[] = {{");
        for &(name, extension) in extensions {
            if extension.bit("Experimental")? == experimental {
                let (major, minor) = version(extension)?;
                wln!(out, "  {{\"{}\", {{{major}, {minor}}}}},", LiteralBody(name));
            }
        }
        wln!(out, "}};\n");
    }
    Ok(())
}

fn write_implications(out: &mut CppWriter, extensions: &[(&str, Record)]) -> Result<()> {
    if extensions.is_empty() {
        return Ok(());
    }
    wln!(out, "static constexpr ImpliedExtsEntry ImpliedExts[] = {{");
    for &(name, extension) in extensions {
        for implied in extension.defs("Implies")?.into_iter().filter(|def| def.is_a("RISCVExtension")) {
            wln!(out, "  {{ {{\"{}\"}}, \"{}\"}},", LiteralBody(name), LiteralBody(public_name(implied)?));
        }
    }
    wln!(out, "}};");
    Ok(())
}

fn write_profiles(out: &mut CppWriter, profiles: &[Record]) -> Result<()> {
    for (experimental, table) in MATURITIES {
        let mut rows = CppWriter::new();
        for &profile in profiles {
            if profile.bit("Experimental")? == experimental {
                let isa = isa_string(profile, &profile.defs("Implies")?)?;
                wln!(rows, "  {{\"{}\", \"{}\"}},", LiteralBody(public_name(profile)?), LiteralBody(&isa));
            }
        }
        if !rows.is_empty() || !experimental && !profiles.is_empty() {
            wln!(out, "static constexpr RISCVProfile {table}Profiles[] = {{\n{}}};\n", *rows);
        }
    }
    Ok(())
}

fn write_processor(out: &mut CppWriter, processor: Record) -> Result<()> {
    let features = processor.defs("Features")?;
    let isa = match processor.string("DefaultMarch")? {
        "" => isa_string(processor, &features)?,
        given => given.into(),
    };
    w!(
        out,
        "PROC({processor}, {{\"{}\"}}, {{\"{}\"}}",
        LiteralBody(processor.string("Name")?),
        LiteralBody(&isa)
    );
    for wanted in ["unaligned-scalar-mem", "unaligned-vector-mem"] {
        w!(
            out,
            ", {}",
            u8::from(features.iter().any(|def| def.string("Name").is_ok_and(|name| name == wanted)))
        );
    }
    let vendor = processor.int("MVendorID")? as u32;
    wln!(out, ", {vendor:#010x}, {:#018x}, {:#018x})", processor.int("MArchID")?, processor.int("MImpID")?);
    Ok(())
}

/// Such as `rv64i2p1_m2p0`.
fn isa_string(owner: Record, features: &[Record]) -> Result<String> {
    let mut extensions = BTreeMap::new();
    let mut widths = Vec::new();
    for &feature in features {
        match public_name(feature)? {
            name if feature.is_a("RISCVExtension") => {
                _ = extensions.insert((rank(name), name), version(feature)?)
            }
            "32bit" => widths.push(32),
            "64bit" => widths.push(64),
            _ => {}
        }
    }
    let Ok(width) = widths.into_iter().all_equal_value() else {
        bail!(owner, "`{owner}` needs exactly one of the features `32bit` and `64bit`");
    };
    let mut parts = extensions.iter().map(|((_, name), (major, minor))| format!("{name}{major}p{minor}"));
    Ok(format!("rv{width}{}", parts.join("_")))
}

/// The order of the ISA manual: single letters, then `z` by its second letter, then `s`, then `x`.
fn rank(name: &str) -> (u8, usize) {
    const LETTERS: &[u8] = b"iemafdqlcbkjtpvnh";
    let place = |letter: u8| {
        LETTERS.iter().position(|&it| it == letter).unwrap_or(LETTERS.len() + usize::from(letter))
    };
    match *name.as_bytes() {
        [b'z', letter, ..] => (1, place(letter)),
        [b's', ..] => (2, 0),
        [b'x', ..] => (3, 0),
        [letter] => (0, place(letter)),
        _ => (4, 0),
    }
}

fn write_bit_positions(out: &mut CppWriter, records: &Records) -> Result<()> {
    let defs = records.defs_of_optional("RISCVExtensionBitmask");
    let extensions = sorted_by(defs, |def| Ok((def.int("GroupID")?, def.int("BitPos")?)))?;
    if let Some((&((group, bit), a), &(_, b))) = extensions.iter().tuple_windows().find(|(a, b)| a.0 == b.0) {
        return Err(clash(a, b, format!("`{a}` and `{b}` both take bit {bit} of group {group}")).into());
    }
    wln!(out, "static const RISCVExtensionBitmask ExtensionBitmask[] = {{");
    for ((group, bit), extension) in extensions {
        wln!(out, "  {{\"{}\", {group}, {bit}ULL}},", LiteralBody(public_name(extension)?));
    }
    wln!(out, "}};");
    Ok(())
}
