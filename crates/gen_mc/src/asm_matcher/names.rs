//! The functions that look up names: registers, features and mnemonic aliases.

use std::collections::BTreeMap;

use cpp_writer::{CppWriter, keeping_escapes, w, wln, write_string_switch};
use gen_api::Job;
use itertools::Itertools;
use llvm_model::matcher::Syntax;
use llvm_model::predicates::FeatureBits;
use llvm_model::registers::Register;
use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Error, Result, bail, collect_all};

pub fn write_register_matchers(job: &Job, out: &mut CppWriter, parser: Record) -> Result<()> {
    let registers = job.models.registers()?.all();
    let namespace = registers.first().map_or(job.models.target()?.name, |first| first.namespace);
    if parser.bit("ShouldEmitMatchRegisterName")? {
        let names = registers.iter().map(|register| (register.asm_name, register));
        write_register_matcher(out, "MatchRegisterName", namespace, parser, names)?;
    }
    if parser.bit("ShouldEmitMatchRegisterAltName")? {
        let lists = collect_all(registers.iter().map(|register| register.def.strings("AltNames")))?;
        let names = lists
            .iter()
            .zip(registers)
            .flat_map(|(list, its)| list.iter().map(move |name| (name.trim(), its)));
        write_register_matcher(out, "MatchRegisterAltName", namespace, parser, names)?;
    }
    Ok(())
}

fn write_register_matcher<'a, 'r: 'a>(
    out: &mut CppWriter,
    function: &str,
    namespace: &str,
    parser: Record,
    names: impl Iterator<Item = (&'a str, &'a Register<'r>)>,
) -> Result<()> {
    let names = names.filter(|(name, _)| !name.is_empty()).collect_vec();
    if !parser.bit("AllowDuplicateRegisterNames")? {
        let mut owners = FxHashMap::default();
        let clashes = names.iter().filter_map(|&(name, register)| {
            let other = owners.insert(name, register)?;
            let error = register
                .source()
                .error(format!("`{}` is spelt \"{name}\", as `{}` is", register.name, other.name));
            let advice = format!("to let the first win, set `AllowDuplicateRegisterNames` in `{parser}`");
            Some(
                error
                    .note(other.source().span(), format!("`{}` is defined here", other.name))
                    .note(None, advice),
            )
        });
        Error::if_any(clashes.collect())?;
    }
    let code =
        names.iter().map(|(_, register)| format!("return {namespace}::{};", register.name)).collect_vec();
    wln!(out, "static MCRegister {function}(StringRef Name) {{");
    write_string_switch(
        out,
        "Name",
        2,
        names.iter().zip(&code).map(|((name, _), code)| (*name, code.as_str())),
    );
    wln!(out, "  return {namespace}::NoRegister;\n}}\n");
    Ok(())
}

pub fn write_feature_names(out: &mut CppWriter, features: &FeatureBits) -> Result<()> {
    wln!(out, "// What an error message calls a missing feature.");
    wln!(out, "static const char *getSubtargetFeatureName(uint64_t Val) {{");
    if features.is_empty() {
        wln!(out, "  return \"(unknown)\";\n}}");
        return Ok(());
    }
    wln!(out, "  switch (Val) {{");
    for predicate in features.predicates() {
        wln!(
            out,
            "  case Feature_{predicate}Bit: return \"{}\";",
            keeping_escapes(predicate.string("PredicateName")?)
        );
    }
    wln!(out, "  default: return \"(unknown)\";\n  }}\n}}");
    Ok(())
}

pub fn write_mnemonic_aliases(
    out: &mut CppWriter,
    aliases: &[Record],
    syntaxes: &[Syntax],
    features: &FeatureBits,
) -> Result<()> {
    wln!(
        out,
        "static void applyMnemonicAliases(StringRef &Mnemonic, const FeatureBitset &Features, unsigned VariantID) {{"
    );
    let named = syntaxes.iter().filter(|syntax| !syntax.name.is_empty()).collect_vec();
    if !named.is_empty() {
        wln!(out, "  switch (VariantID) {{");
        for syntax in named {
            wln!(out, "  case {}:", syntax.number);
            write_aliases_of_syntax(out, aliases, syntax.name, features)?;
            wln!(out, "    break;");
        }
        wln!(out, "  }}");
    }
    write_aliases_of_syntax(out, aliases, "", features)?;
    wln!(out, "}}\n");
    Ok(())
}

fn write_aliases_of_syntax(
    out: &mut CppWriter,
    aliases: &[Record],
    syntax: &str,
    features: &FeatureBits,
) -> Result<()> {
    let mut by_mnemonic: BTreeMap<String, Vec<Record>> = BTreeMap::new();
    for &alias in aliases {
        if alias.string("AsmVariantName")? == syntax {
            by_mnemonic.entry(alias.string("FromMnemonic")?.to_ascii_lowercase()).or_default().push(alias);
        }
    }
    let code = collect_all(by_mnemonic.iter().map(|(from, aliases)| replacement(from, aliases, features)))?;
    let cases = by_mnemonic.keys().zip(&code).map(|(from, code)| (from.as_str(), code.as_str()));
    write_string_switch(out, "Mnemonic", if syntax.is_empty() { 2 } else { 4 }, cases);
    Ok(())
}

/// Tries the conditional aliases of one mnemonic in turn, then the unconditional one.
fn replacement(from: &str, aliases: &[Record], features: &FeatureBits) -> Result<CppWriter> {
    let assignment = |to: &str| format!("Mnemonic = \"{}\";\n", keeping_escapes(&to.to_ascii_lowercase()));
    let (mut code, mut fallback) = (CppWriter::new(), None::<(Record, &str)>);
    for &alias in aliases {
        let (to, predicates) = (alias.string("ToMnemonic")?, alias.defs("Predicates")?);
        if let Some(predicate) = predicates.iter().find(|&&predicate| features.bit(predicate).is_none()) {
            bail!(
                alias,
                "the alias of \"{from}\" requires `{predicate}`, which is not an `AssemblerPredicate`"
            );
        } else if predicates.is_empty() {
            if let Some((other, other_to)) = fallback.replace((alias, to)).filter(|earlier| earlier.1 != to) {
                let error = alias
                    .error(format!("\"{from}\" cannot always stand for both \"{other_to}\" and \"{to}\""));
                return Err(error.note(other.span(), "the other alias is here").into());
            }
        } else if to == from {
            bail!(alias, "the alias leads from \"{from}\" to itself");
        } else {
            let condition = predicates
                .iter()
                .map(|predicate| format!("Features.test(Feature_{predicate}Bit)"))
                .join(" && ");
            let chain = if code.is_empty() { "" } else { "else " };
            w!(code, "{chain}if ({condition})\n  {}", assignment(to));
        }
    }
    if let Some((_, to)) = fallback {
        let chain = if code.is_empty() { "" } else { "else\n  " };
        w!(code, "{chain}{}", assignment(to));
    }
    code.push_str("return;");
    Ok(code)
}
