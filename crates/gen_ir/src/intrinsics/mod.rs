//! `-gen-intrinsic-enums` and `-gen-intrinsic-impl`.

mod attributes;
mod builtins;
mod signatures;

use cpp_writer::{Comment, CppWriter, LiteralBody, StringPool, ifdef, put, w, wln};
use gen_api::defs::clash;
use gen_api::{Job, Output};
use itertools::Itertools;
use llvm_model::intrinsics::{Intrinsic, IntrinsicDetails, IntrinsicId};
use td_records::Records;
use td_source::{Diagnostic, Result, Severity, bail, collect_all};

type Described<'a, 'r> = (&'a Intrinsic<'r>, IntrinsicDetails<'r>);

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

    out.banner("Intrinsic numbers", records.input_path());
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
    ifdef(out, "GET_INTRINSIC_ENUM_VALUES", |out| {
        write_enumerators(out);
        wln!(out, "  num_intrinsics = {}", intrinsics.all().len() + 1);
    });
    ifdef(out, "GET_INTRINSIC_ARGKIND", |out| match records.def("ArgKind") {
        Some(kinds) => kinds.fields().for_each(|kind| wln!(out, "  AK_{} = {},", kind.name, kind.value)),
        None => wln!(out, "#error \"the description has no def ArgKind\""),
    });
    Ok(())
}

pub fn implementation(job: &Job, output: &mut Output) -> Result<()> {
    job.records.require_class("Intrinsic")?;
    let intrinsics = job.models.intrinsics()?;
    note_needless_names(intrinsics.all(), &mut output.diagnostics);
    let all: Vec<Described> = intrinsics.all().iter().zip(intrinsics.all_details()?).collect();
    let (records, long_literals, out) = (job.records, job.options.long_string_literals, &mut output.main);
    out.banner("Intrinsic names, types and attributes", records.input_path());
    ifdef(out, "GET_INTRINSIC_IITINFO", |out| write_type_codes(out, records))?;
    ifdef(out, "GET_INTRINSIC_TARGET_DATA", |out| {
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
    ifdef(out, "GET_INTRINSIC_NAME_TABLE", |out| write_names(out, intrinsics.all(), long_literals));
    ifdef(out, "GET_INTRINSIC_OVERLOAD_TABLE", |out| {
        write_bit_test(out, "OTable", all.iter().map(|(_, details)| details.is_overloaded));
    });
    ifdef(out, "GET_INTRINSIC_GENERATOR_GLOBAL", |out| signatures::write(out, intrinsics.all()))?;
    let attributes = attributes::Tables::plan(records, &all, &mut output.diagnostics)?;
    ifdef(out, "GET_INTRINSIC_ATTRIBUTES", |out| attributes.write(out, records, &all))?;
    ifdef(out, "GET_INTRINSIC_PRETTY_PRINT_TABLE", |out| {
        write_bit_test(out, "PPTable", all.iter().map(|(_, details)| !details.argument_info.is_empty()));
    });
    ifdef(out, "GET_INTRINSIC_PRETTY_PRINT_ARGUMENTS", |out| write_argument_printer(out, &all));
    builtins::write(out, &all, "Clang", |details| details.clang_builtin, long_literals)?;
    builtins::write(out, &all, "MS", |details| details.ms_builtin, long_literals)
}

fn write_type_codes(out: &mut CppWriter, records: &Records) -> Result<()> {
    let mut codes = [None; 256];
    for code in records.defs_of_optional("IIT_Base") {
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
    }
    for (number, code) in codes.iter().enumerate() {
        code.inspect(|code| wln!(out, "  {code} = {number},"));
    }
    Ok(())
}

fn write_names(out: &mut CppWriter, all: &[Intrinsic], long_literals: bool) {
    let names = || ["not_intrinsic"].into_iter().chain(all.iter().map(|intrinsic| intrinsic.name.as_str()));
    let mut pool = StringPool::new();
    let offsets: Vec<usize> = names().map(|name| pool.add(name)).collect();
    pool.write_table(out, "IntrinsicNameTable", long_literals);
    wln!(out, "static constexpr unsigned IntrinsicNameOffsetTable[] = {{");
    for (offset, name) in offsets.into_iter().zip(names()) {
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

fn write_argument_printer(out: &mut CppWriter, all: &[Described]) {
    wln!(
        out,
        "void Intrinsic::printImmArg(ID IID, unsigned ArgIdx, raw_ostream &OS, const Constant *ImmArgVal) {{"
    );
    wln!(out, "  using namespace Intrinsic;\n  switch (IID) {{");
    for (intrinsic, details) in all.iter().filter(|(_, details)| !details.argument_info.is_empty()) {
        wln!(out, "  case {}:\n    switch (ArgIdx) {{", intrinsic.enum_name);
        for info in &details.argument_info {
            wln!(out, "    case {}:\n      OS << \"{}=\";", info.parameter, LiteralBody(info.name));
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
