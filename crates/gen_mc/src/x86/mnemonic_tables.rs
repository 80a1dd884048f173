//! `-gen-x86-mnemonic-tables`: a function `isMNEMONIC(Opcode)` for each mnemonic.

use cpp_writer::{CppWriter, put, string_map_order, wln};
use gen_api::{Job, Output};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use td_source::Result;

use super::format::{self, form};

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (variant, variant_name) = (format::syntax_variant(job)?, job.records.field("AsmVariantName"));
    let mut groups: IndexMap<String, Vec<&str>, FxBuildHasher> = IndexMap::default();
    for instruction in format::instructions(job)?.iter().filter(|its| its.is_decoded()) {
        // Neither kind starts with a mnemonic of its own.
        if instruction.format.form != form::PREFIX_BYTE
            && instruction.def.string(variant_name)? != "NonParsable"
        {
            groups.entry(instruction.mnemonic(variant)?).or_default().push(instruction.name);
        }
    }
    let mnemonics = string_map_order(groups.keys().map(String::as_str), job.release);

    let out = &mut out.main;
    out.banner("Tests for X86 mnemonics", job.records.input_name());
    let nests = job.release.nests_mnemonic_namespaces();
    let section = |out: &mut CppWriter, guard: &str, body: &dyn Fn(&mut CppWriter)| {
        out.section(guard, |out| out.namespace(if nests { "llvm::X86" } else { "" }, body));
    };
    if !nests {
        wln!(out, "namespace llvm {{\nnamespace X86 {{\n");
    }
    section(out, "GET_X86_MNEMONIC_TABLES_H", &|out| {
        mnemonics.iter().for_each(|mnemonic| put!(out, "bool is", mnemonic, "(unsigned Opcode);\n"));
    });
    section(out, "GET_X86_MNEMONIC_TABLES_CPP", &|out| {
        for &mnemonic in &mnemonics {
            put!(out, "bool is", mnemonic, "(unsigned Opcode) {\n");
            if let [only] = groups[mnemonic][..] {
                put!(out, "  return Opcode == ", only, ";\n}\n\n");
                continue;
            }
            out.push_str("  switch (Opcode) {\n");
            groups[mnemonic].iter().for_each(|name| put!(out, "  case ", name, ":\n"));
            out.push_str("    return true;\n  }\n  return false;\n}\n\n");
        }
    });
    if !nests {
        wln!(out, "}} // namespace X86\n}} // namespace llvm");
    }
    Ok(())
}
