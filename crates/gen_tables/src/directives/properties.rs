//! The functions that give a directive's association, category and source languages.

use cpp_writer::{CppWriter, wln};
use td_records::Record;
use td_source::{Result, bail, collect_all};

use super::compound;
use super::model::Language;

pub(super) fn write(out: &mut CppWriter, language: &Language) -> Result<()> {
    let named = |ty: &str, def: Record| Ok(format!("{ty}::{}", def.string("name")?.replace(' ', "_")));
    let defs = || language.directives.iter().map(|directive| directive.def);
    let associations = compound::associations(language)?.into_iter().map(|def| named("Association", def));
    write_property(out, language, ["Association", "Association", "Dir"], collect_all(associations)?);
    let categories = defs().map(|def| named("Category", def.def("category")?));
    write_property(out, language, ["Category", "Category", "Dir"], collect_all(categories)?);
    let sources = defs().map(|def| match &def.defs("languages")?[..] {
        [] => bail!(def, "`{def}` must list at least one source language"),
        sources => {
            Ok(collect_all(sources.iter().map(|&source| named("SourceLanguage", source)))?.join(" | "))
        }
    });
    write_property(out, language, ["SourceLanguage", "Languages", "D"], collect_all(sources)?);
    Ok(())
}

/// A function that returns one of `values` for each directive.
fn write_property(
    out: &mut CppWriter,
    language: &Language,
    [ty, name, parameter]: [&str; 3],
    values: Vec<String>,
) {
    let (start, scope) =
        if language.inlines_properties { ("constexpr ", "") } else { ("", &*language.scope) };
    wln!(out, "{start}{scope}{ty} {scope}getDirective{name}({scope}Directive {parameter}) {{");
    wln!(out, "  switch ({parameter}) {{");
    for (directive, value) in language.directives.iter().zip(values) {
        wln!(out, "  case {}:\n    return {value};", directive.enumerator);
    }
    wln!(out, "  }}");
    let unreachable = "  llvm_unreachable(\"not a value of Directive\");";
    if language.inlines_properties {
        wln!(
            out,
            "#if !defined(__clang__) && defined(__GNUC__) && __GNUC__ < 9\n  abort();\n#else\n{unreachable}\n#endif"
        );
    } else {
        wln!(out, "{unreachable}");
    }
    wln!(out, "}}\n");
}
