//! `-gen-intrinsic-enums` and `-gen-intrinsic-impl`.

mod attributes;
mod builtins;
mod defaults;
mod signatures;

use cpp_writer::{Comment, CppWriter, LiteralBody, StringPool, ifdef, put, w, wln};
use gen_api::defs::clash;
use gen_api::{Job, Output};
use itertools::Itertools;
use llvm_model::intrinsics::{FunctionAttribute, Intrinsic, IntrinsicDetails, IntrinsicId};
use td_records::Records;
use td_source::{Diagnostic, Result, Severity, bail, collect_all};

type Described<'a, 'r> = (&'a Intrinsic<'r>, IntrinsicDetails<'r>);

fn section<T>(job: &Job, out: &mut CppWriter, name: &str, body: impl FnOnce(&mut CppWriter) -> T) -> T {
    if job.release.undefines_intrinsic_guards() { out.section(name, body) } else { ifdef(out, name, body) }
}

fn note_needless_names(intrinsics: &[Intrinsic], notes: &mut Vec<Diagnostic>) {
    for Intrinsic { record, name, .. } in intrinsics.iter().filter(|it| it.repeats_default_name()) {
        let message = format!("`{record}` would be named `{name}` anyway, so it need not say so");
        notes.push(record.diagnostic_at(Severity::Note, record.span(), message));
    }
}

pub fn enums(job: &Job, output: &mut Output) -> Result<()> {
    job.records.require_class("Intrinsic")?;
    let intrinsics = job.models.intrinsics()?;
    let (records, prefix, out) = (job.records, job.options.intrinsic_prefix.as_str(), &mut output.main);
    let Some(group) = intrinsics.groups().iter().find(|group| group.target_prefix == prefix) else {
        let known = || intrinsics.groups()[1..].iter().map(|group| group.target_prefix);
        let error = records.error(format!("no intrinsic has the target prefix `{prefix}`"));
        return Err(error
            .suggest(prefix, known())
            .note(None, format!("the prefixes are [{}]", known().join(", ")))
            .into());
    };
    note_needless_names(&intrinsics.all()[group.range.clone()], &mut output.diagnostics);
    collect_all(group.range.clone().map(|index| intrinsics.details(IntrinsicId::new(index)).map(drop)))?;
    let write_enumerators = |out: &mut CppWriter| {
        for (index, intrinsic) in intrinsics.all()[group.range.clone()].iter().enumerate() {
            put!(out, "  ", intrinsic.enum_name);
            if index == 0 {
                put!(out, " = ", group.range.start + 1);
            }
            put!(out, ", // ", Comment(&intrinsic.name), '\n');
        }
    };

    out.banner("Intrinsic numbers", records.input_name());
    if !prefix.is_empty() {
        let prefix = prefix.to_ascii_uppercase();
        out.include_guard(&format!("LLVM_IR_INTRINSIC_{prefix}_ENUMS_H"), |out| {
            out.namespace("llvm::Intrinsic", |out| {
                wln!(out, "enum {prefix}Intrinsics : unsigned {{");
                write_enumerators(out);
                wln!(out, "}};");
            });
        });
        return Ok(());
    }
    section(job, out, "GET_INTRINSIC_ENUM_VALUES", |out| {
        write_enumerators(out);
        wln!(out, "  num_intrinsics = {}", intrinsics.all().len() + 1);
    });
    if !job.release.has_any_kind_enums() {
        section(job, out, "GET_INTRINSIC_ARGKIND", |out| write_kinds(out, records, "ArgKind", "AK_"));
        return Ok(());
    }
    section(job, out, "GET_INTRINSIC_ANYKIND_ENUMS", |out| {
        for (name, prefix) in [("AnyKindVectorConstraint", "VC_"), ("AnyKindElementConstraint", "EC_")] {
            let is_defined = records.def(name).is_some();
            out.extend(is_defined.then(|| format!("enum {name} {{\n")));
            write_kinds(out, records, name, prefix);
            out.extend(is_defined.then_some("};\n"));
        }
    });
    Ok(())
}

/// An enumerator for each field of a def.
fn write_kinds(out: &mut CppWriter, records: &Records, def: &str, prefix: &str) {
    match records.def(def) {
        Some(kinds) => kinds.fields().for_each(|kind| wln!(out, "  {prefix}{} = {},", kind.name, kind.value)),
        None => wln!(out, "#error \"the description has no def {def}\""),
    }
}

pub fn implementation(job: &Job, output: &mut Output) -> Result<()> {
    job.records.require_class("Intrinsic")?;
    let intrinsics = job.models.intrinsics()?;
    note_needless_names(intrinsics.all(), &mut output.diagnostics);
    let all: Vec<Described> = intrinsics.all().iter().zip(intrinsics.all_details()?).collect();
    let (records, long_literals, out) = (job.records, job.options.long_string_literals, &mut output.main);
    out.banner("Intrinsic names, types and attributes", records.input_name());
    section(job, out, "GET_INTRINSIC_IITINFO", |out| write_type_codes(job, out))?;
    section(job, out, "GET_INTRINSIC_TARGET_DATA", |out| {
        wln!(
            out,
            "struct IntrinsicTargetInfo {{\n  StringLiteral Name;\n  size_t Offset;\n  size_t Count;\n}};"
        );
        wln!(out, "static constexpr IntrinsicTargetInfo TargetInfos[] = {{");
        for group in intrinsics.groups() {
            wln!(
                out,
                "  {{\"{}\", {}, {}}},",
                LiteralBody(group.target_prefix),
                group.range.start,
                group.range.len()
            );
        }
        wln!(out, "}};");
    });
    section(job, out, "GET_INTRINSIC_NAME_TABLE", |out| {
        write_strings(out, "Name", "not_intrinsic", &all, |(intrinsic, _)| &intrinsic.name, long_literals);
    });
    if job.release.has_intrinsic_features() {
        section(job, out, "GET_INTRINSIC_TARGET_FEATURES_TABLE", |out| {
            write_strings(
                out,
                "TargetFeatures",
                "",
                &all,
                |(_, details)| details.target_features,
                long_literals,
            );
        });
    }
    section(job, out, "GET_INTRINSIC_OVERLOAD_TABLE", |out| {
        write_bit_test(out, "OTable", all.iter().map(|(_, details)| details.is_overloaded));
    });
    if job.release.has_scalarizable_intrinsics() {
        let bits = all.iter().map(|(_, details)| details.has(FunctionAttribute::TriviallyScalarizable));
        section(job, out, "GET_INTRINSIC_SCALARIZABLE_TABLE", |out| write_bit_test(out, "STable", bits));
    }
    section(job, out, "GET_INTRINSIC_GENERATOR_GLOBAL", |out| signatures::write(job, out, intrinsics.all()))?;
    let attributes = attributes::Tables::plan(job, &all, &mut output.diagnostics)?;
    section(job, out, "GET_INTRINSIC_ATTRIBUTES", |out| attributes.write(out, records, &all))?;
    section(job, out, "GET_INTRINSIC_PRETTY_PRINT_TABLE", |out| {
        write_bit_test(out, "PPTable", all.iter().map(|(_, details)| !details.argument_info.is_empty()));
    });
    section(job, out, "GET_INTRINSIC_PRETTY_PRINT_ARGUMENTS", |out| write_argument_printer(job, out, &all));
    if job.release.has_intrinsic_defaults() {
        section(job, out, "GET_INTRINSIC_DEFAULT_ARG_VALUES", |out| defaults::write(out, &all));
    }
    builtins::write(job, out, &all, "Clang", |details| details.clang_builtin)?;
    builtins::write(job, out, &all, "MS", |details| details.ms_builtin)
}

fn write_type_codes(job: &Job, out: &mut CppWriter) -> Result<()> {
    let mut codes = [None; 256];
    for code in job.records.defs_of_optional("IIT_Base") {
        let Ok(number) = u8::try_from(code.int("Number")?) else {
            bail!(code, "the `Number` of `{code}` must be from 0 to 255");
        };
        if let Some(other) = codes[usize::from(number)].replace(code) {
            return Err(
                clash(code, other, format!("`{other}` and `{code}` both have the number {number}")).into()
            );
        }
    }
    if codes.iter().all(Option::is_none) {
        wln!(out, "#error \"the description has no def of class IIT_Base\"");
    } else if job.release.names_fixed_encoding_type() && codes[0].is_none_or(|code| code.name() != "IIT_Done")
    {
        let message = "the type code 0 must be `IIT_Done`, since it ends each signature";
        return Err(codes[0].map_or_else(|| job.records.error(message), |code| code.error(message)).into());
    }
    for (number, code) in codes.iter().enumerate() {
        code.inspect(|code| wln!(out, "  {code} = {number},"));
    }
    Ok(())
}

/// A string for each intrinsic, after `first` for the number that names none.
fn write_strings<'a, 'r>(
    out: &mut CppWriter,
    table: &str,
    first: &'a str,
    all: &'a [Described<'a, 'r>],
    text_of: impl Fn(&'a Described<'a, 'r>) -> &'a str,
    long_literals: bool,
) {
    let mut pool = StringPool::new();
    let offsets: Vec<usize> =
        [first].into_iter().chain(all.iter().map(text_of)).map(|it| pool.add(it)).collect();
    pool.write_table(out, &format!("Intrinsic{table}Table"), long_literals);
    wln!(out, "static constexpr unsigned Intrinsic{table}OffsetTable[] = {{");
    let names = ["not_intrinsic"].into_iter().chain(all.iter().map(|(intrinsic, _)| intrinsic.name.as_str()));
    for (offset, name) in offsets.into_iter().zip(names) {
        put!(out, "  ", offset, ", // ", Comment(name), '\n');
    }
    wln!(out, "}};");
}

/// The body of a function that tests one bit for the intrinsic `id`.
fn write_bit_test(out: &mut CppWriter, table: &str, bits: impl Iterator<Item = bool>) {
    w!(out, "static constexpr uint8_t {table}[] = {{\n  0");
    for (id, set) in (1usize..).zip(bits) {
        if id % 8 == 0 {
            out.push_str(",\n  0");
        }
        if set {
            put!(out, " | (1<<", id % 8, ')');
        }
    }
    wln!(out, "\n}};\nreturn ({table}[id/8] & (1 << (id%8))) != 0;");
}

fn write_argument_printer(job: &Job, out: &mut CppWriter, all: &[Described]) {
    wln!(
        out,
        "void Intrinsic::printImmArg(ID IID, unsigned ArgIdx, raw_ostream &OS, const Constant *ImmArgVal) {{"
    );
    wln!(out, "  using namespace Intrinsic;\n  switch (IID) {{");
    for (intrinsic, details) in all.iter().filter(|(_, details)| !details.argument_info.is_empty()) {
        wln!(out, "  case {}:\n    switch (ArgIdx) {{", intrinsic.enum_name);
        for info in &details.argument_info {
            wln!(out, "    case {}:", info.parameter);
            if !info.name.is_empty() || !job.release.skips_empty_argument_names() {
                wln!(out, "      OS << \"{}=\";", LiteralBody(info.name));
            }
            if !info.printer.is_empty() {
                let scope = if intrinsic.target_prefix.is_empty() { "" } else { "::" };
                wln!(out, "      {}{scope}{}(OS, ImmArgVal);", intrinsic.target_prefix, info.printer);
            }
            wln!(out, "      return;");
        }
        wln!(out, "    }}\n    break;");
    }
    wln!(out, "  default:\n    break;\n  }}\n}}");
}
