//! The functions that name directives and clauses and say what each allows.

use cpp_writer::{CppWriter, LiteralBody, w, wln};
use itertools::Itertools;
use td_records::Record;
use td_source::{Result, bail, collect_all};

use super::model::{Choice, Item, Language, stem, versions};
use super::{compound, properties};

pub(super) fn write(out: &mut CppWriter, language: &Language) -> Result<()> {
    wln!(out, "#include \"llvm/Frontend/Directive/Spelling.h\"\n#include \"llvm/Support/ErrorHandling.h\"");
    wln!(out, "#include <utility>\n");
    for (kind, items) in [("Directive", &language.directives), ("Clause", &language.clauses)] {
        write_parser(out, language, kind, items)?;
        write_namer(out, &language.scope, language.name, kind, items);
    }
    collect_all(language.choices.iter().map(|choice| write_choice(out, language, choice)))?;
    write_allowed_clauses(out, language)?;

    if let Some(modifiers) = &language.loop_modifiers {
        write_allowed_modifiers(out, language, modifiers)?;
        write_namer(out, &language.scope, "", "LoopModifier", modifiers);
    }
    if !language.inlines_properties {
        properties::write(out, language)?;
    }
    compound::write_leaf_table(out, language);
    Ok(())
}

/// The position of the first def that has `isDefault`.
fn find_default<'r>(defs: impl IntoIterator<Item = Record<'r>>) -> Result<Option<usize>> {
    Ok(collect_all(defs.into_iter().map(|def| def.bit("isDefault")))?.into_iter().position(|is| is))
}

fn end_switch(out: &mut CppWriter, kind: &str) {
    wln!(out, "  }}\n  llvm_unreachable(\"not a value of {kind}\");\n}}\n");
}

fn write_parser(out: &mut CppWriter, language: &Language, kind: &str, items: &[Item]) -> Result<()> {
    let Language { name, scope, def, .. } = language;
    let Some(default) = find_default(items.iter().map(|item| item.def))? else {
        bail!(def, "one `{kind}` of {name} must have `isDefault`, to stand for unknown words");
    };
    let default = &items[default].enumerator;
    wln!(out, "std::pair<{scope}{kind}, llvm::directive::VersionRange>");
    wln!(
        out,
        "{scope}get{name}{kind}KindAndVersions(llvm::StringRef Str) {{\n  directive::VersionRange All;"
    );
    wln!(out, "  return StringSwitch<std::pair<{kind}, directive::VersionRange>>(Str)");
    for item in items {
        // Users cannot write an implicit clause.
        let meaning =
            if kind == "Clause" && item.def.bit("isImplicit")? { default } else { &item.enumerator };
        for &(text, range) in &item.spellings {
            w!(out, "    .Case(\"{}\", {{{meaning}, ", LiteralBody(text));
            match range {
                (0, 0x7FFF_FFFF) => wln!(out, "All}})"),
                (first, last) => wln!(out, "{{{first}, {last}}}}})"),
            }
        }
    }
    wln!(out, "    .Default({{{default}, All}});\n}}\n");
    Ok(())
}

fn write_namer(out: &mut CppWriter, scope: &str, name: &str, kind: &str, items: &[Item]) {
    wln!(
        out,
        "llvm::StringRef {scope}get{name}{kind}Name({scope}{kind} Kind, unsigned Version) {{\n  switch (Kind) {{"
    );
    for Item { enumerator, spellings, .. } in items {
        if let [(text, _)] = spellings[..] {
            wln!(out, "  case {enumerator}:\n    return \"{}\";", LiteralBody(text));
            continue;
        }
        wln!(
            out,
            "  case {enumerator}: {{\n    static constexpr llvm::directive::Spelling {enumerator}_spellings[] = {{"
        );
        for (text, (first, last)) in spellings.iter().sorted_by_key(|(_, range)| range) {
            wln!(out, "      {{\"{}\", {{{first}, {last}}}}},", LiteralBody(text));
        }
        wln!(out, "    }};\n    return llvm::directive::FindName({enumerator}_spellings, Version);\n  }}");
    }
    end_switch(out, kind);
}

fn write_choice(out: &mut CppWriter, Language { name, scope, .. }: &Language, choice: &Choice) -> Result<()> {
    let Choice { clause, enum_name, values } = choice;
    let Some(default) = find_default(values.iter().copied())? else {
        bail!(clause, "one value of `{clause}` must have `isDefault`, to stand for unknown words");
    };
    let words = collect_all(values.iter().copied().map(stem))?;
    wln!(
        out,
        "{scope}{enum_name} {scope}get{enum_name}(llvm::StringRef Str) {{\n  return StringSwitch<{enum_name}>(Str)"
    );
    values
        .iter()
        .zip(&words)
        .for_each(|(value, word)| wln!(out, "    .Case(\"{}\", {value})", LiteralBody(word)));
    wln!(out, "    .Default({});\n}}\n", values[default]);
    wln!(out, "llvm::StringRef {scope}get{name}{enum_name}Name({scope}{enum_name} x) {{\n  switch (x) {{");
    values
        .iter()
        .zip(&words)
        .for_each(|(value, word)| wln!(out, "  case {value}:\n    return \"{}\";", LiteralBody(word)));
    end_switch(out, enum_name);
    Ok(())
}

fn write_allowed_clauses(out: &mut CppWriter, language: &Language) -> Result<()> {
    let scope = &language.scope;
    wln!(
        out,
        "bool {scope}isAllowedClauseForDirective({scope}Directive D, {scope}Clause C, unsigned Version) {{"
    );
    wln!(
        out,
        "  assert(unsigned(D) < Directive_enumSize && unsigned(C) < Clause_enumSize);\n  switch (D) {{"
    );
    for (directive, lists) in language.directives.iter().zip(&language.uses) {
        wln!(out, "  case {}:", directive.enumerator);
        if lists.iter().all(Vec::is_empty) {
            wln!(out, "    return false;\n    break;");
            continue;
        }
        wln!(out, "    switch (C) {{");
        let uses = lists.iter().flatten().map(|it| (&language.clauses[it.clause].enumerator, it.def));
        for (clause, def) in uses.unique_by(|(clause, _)| *clause) {
            let (first, last) = versions(def)?;
            wln!(out, "    case {clause}:\n      return {first} <= Version && {last} >= Version;");
        }
        wln!(out, "    default:\n      return false;\n    }}\n    break;");
    }
    end_switch(out, "Directive");
    Ok(())
}

fn write_allowed_modifiers(out: &mut CppWriter, language: &Language, modifiers: &[Item]) -> Result<()> {
    let scope = &language.scope;
    wln!(out, "bool {scope}isAllowedLoopModifier({scope}Directive D, {scope}LoopModifier LM) {{");
    wln!(out, "  assert(unsigned(D) < Directive_enumSize);\n  switch (D) {{");
    for Item { def, enumerator, .. } in &language.directives {
        wln!(out, "  case {enumerator}:");
        let allowed = def.defs("allowedLoopModifiers")?;
        if allowed.is_empty() {
            wln!(out, "    return false;\n    break;");
            continue;
        }
        wln!(out, "    switch (LM) {{");
        for modifier in
            allowed.iter().unique().filter_map(|def| modifiers.iter().find(|item| item.def == *def))
        {
            wln!(out, "    case LoopModifier::{}:\n      return true;", modifier.enumerator);
        }
        wln!(out, "    default:\n      return false;\n    }}\n    break;");
    }
    end_switch(out, "Directive");
    Ok(())
}
