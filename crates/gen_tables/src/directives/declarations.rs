//! The header: enums, and the functions' prototypes.

use cpp_writer::{CppWriter, wln};
use td_source::{Result, bail, collect_all};

use super::model::{Choice, Language, stem};

pub(super) fn write(out: &mut CppWriter, language: &Language) -> Result<()> {
    let bitmasks = language.def.bit("enableBitmaskEnumInNamespace")?;
    wln!(out, "#include \"llvm/ADT/ArrayRef.h\"");
    if bitmasks {
        wln!(out, "#include \"llvm/ADT/BitmaskEnum.h\"");
    }
    wln!(out, "#include \"llvm/ADT/Sequence.h\"");
    let extras = language.inlines_properties.then_some("ADT/STLExtras");
    for header in
        extras.into_iter().chain(["ADT/StringRef", "Frontend/Directive/Spelling", "Support/Compiler"])
    {
        wln!(out, "#include \"llvm/{header}.h\"");
    }
    wln!(out, "#include <cstddef>\n#include <utility>\n");
    out.namespace("llvm", |out| {
        out.namespace(language.namespace, |out| -> Result<()> {
            if bitmasks {
                wln!(out, "LLVM_ENABLE_BITMASK_ENUMS_IN_NAMESPACE();\n");
            }
            let exported = language.def.bit("makeEnumAvailableInNamespace")?;
            write_enums(out, language, exported)?;
            if language.inlines_properties {
                super::properties::write(out, language)?;
            }
            write_prototypes(out, language, exported);
            Ok(())
        })?;
        for name in ["Association", "Category"].into_iter().chain(language.enums().map(|(name, _)| name)) {
            wln!(out, "template <> struct enum_iteration_traits<{}::{name}> {{", language.namespace);
            wln!(out, "  static constexpr bool is_iterable = true;\n}};");
        }
        Ok(())
    })
}

fn write_enums(out: &mut CppWriter, language: &Language, exported: bool) -> Result<()> {
    let records = language.def.records();
    for class in ["Association", "Category"] {
        let defs = records.defs_of(class)?.into_iter().filter(|def| def.name() != "AS_FromLeaves");
        write_enum(out, class, &collect_all(defs.map(stem))?);
    }

    let sources = records.defs_of("SourceLanguage")?;
    if let Some(extra) = sources.get(64) {
        bail!(extra, "there are {} source languages, but a mask holds at most 64", sources.len());
    }
    let (ty, suffix) = if sources.len() <= 32 { ("uint32_t", "U") } else { ("uint64_t", "ULL") };
    let sources = collect_all(sources.into_iter().map(stem))?;
    wln!(out, "enum class SourceLanguage : {ty} {{");
    sources.iter().enumerate().for_each(|(bit, name)| wln!(out, "  {name} = {}{suffix},", 1u64 << bit));
    wln!(out, "  LLVM_MARK_AS_BITMASK_ENUM({})\n}};", sources.last().map_or("", String::as_str));
    wln!(out, "static constexpr std::size_t SourceLanguage_enumSize = {};\n", sources.len());

    for (name, items) in language.enums() {
        let enumerators: Vec<String> = items.iter().map(|item| item.enumerator.clone()).collect();
        write_enum(out, name, &enumerators);
        if exported {
            enumerators.iter().for_each(|it| wln!(out, "constexpr auto {it} = {name}::{it};"));
        }
    }
    for Choice { enum_name, values, .. } in &language.choices {
        wln!(out, "\nenum class {enum_name} {{");
        for value in values {
            wln!(out, "  {value} = {},", value.int("value")?);
        }
        wln!(out, "}};");
        if exported {
            values.iter().for_each(|value| wln!(out, "constexpr auto {value} = {enum_name}::{value};"));
        }
    }
    Ok(())
}

fn write_enum(out: &mut CppWriter, name: &str, enumerators: &[String]) {
    wln!(out, "\nenum class {name} {{");
    if let (Some((first, others)), Some(last)) = (enumerators.split_first(), enumerators.last()) {
        wln!(out, "  {first},\n  First_ = {first},");
        others.iter().for_each(|enumerator| wln!(out, "  {enumerator},"));
        wln!(out, "  Last_ = {last},");
    }
    wln!(out, "}};\nstatic constexpr std::size_t {name}_enumSize = {};\n", enumerators.len());
}

fn write_prototypes(out: &mut CppWriter, language: &Language, exported: bool) {
    let name = language.name;
    for (kind, letter) in [("Directive", 'D'), ("Clause", 'C')] {
        wln!(
            out,
            "\nLLVM_ABI std::pair<{kind}, directive::VersionRange> get{name}{kind}KindAndVersions(StringRef Str);"
        );
        wln!(out, "inline {kind} get{name}{kind}Kind(StringRef Str) {{");
        wln!(out, "  return get{name}{kind}KindAndVersions(Str).first;\n}}");
        wln!(out, "LLVM_ABI StringRef get{name}{kind}Name({kind} {letter}, unsigned Ver = 0);");
    }
    wln!(out, "\nLLVM_ABI bool isAllowedClauseForDirective(Directive D, Clause C, unsigned Version);");
    wln!(out, "constexpr std::size_t getMaxLeafCount() {{ return {}; }}", language.most_leaves());
    if !language.inlines_properties {
        wln!(out, "LLVM_ABI Association getDirectiveAssociation(Directive D);");
        wln!(out, "LLVM_ABI Category getDirectiveCategory(Directive D);");
        wln!(out, "LLVM_ABI SourceLanguage getDirectiveLanguages(Directive D);");
    }
    if language.loop_modifiers.is_some() {
        wln!(out, "LLVM_ABI bool isAllowedLoopModifier(Directive D, LoopModifier LM);");
        wln!(out, "LLVM_ABI StringRef getLoopModifierName(LoopModifier LM, unsigned Ver = 0);");
    }
    if exported {
        for Choice { enum_name, .. } in &language.choices {
            wln!(out, "LLVM_ABI {enum_name} get{enum_name}(StringRef Str);");
            wln!(out, "LLVM_ABI StringRef get{name}{enum_name}Name({enum_name} x);");
        }
    }
}
