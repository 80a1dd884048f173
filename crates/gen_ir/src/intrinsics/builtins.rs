//! The function that finds an intrinsic by the name of a compiler's builtin.

use cpp_writer::{Comment, CppWriter, LiteralBody, StringPool, put, wln};
use gen_api::Job;
use gen_api::defs::clash;
use llvm_model::intrinsics::{Intrinsic, IntrinsicDetails};
use td_source::{Diagnostic, Error, Result, Span};

use super::{Described, section};

struct Builtin<'a, 'r> {
    name: &'r str,
    intrinsic: &'a Intrinsic<'r>,
}

/// One target's builtins, by name.
struct Group<'a, 'r> {
    target: &'r str,
    /// What all the names start with. Only the rest is stored.
    common: &'r str,
    builtins: &'a [Builtin<'a, 'r>],
}

pub(super) fn write<'r>(
    job: &Job,
    out: &mut CppWriter,
    all: &[Described<'_, 'r>],
    compiler: &str,
    name_of: fn(&IntrinsicDetails<'r>) -> &'r str,
) -> Result<()> {
    let builtins = all.iter().map(|(intrinsic, details)| Builtin { name: name_of(details), intrinsic });
    let mut builtins: Vec<Builtin> = builtins.filter(|builtin| !builtin.name.is_empty()).collect();
    builtins.sort_by_key(|builtin| (builtin.intrinsic.target_prefix, builtin.name));
    let mut errors = Vec::new();
    let mut groups = Vec::new();
    for builtins in builtins.chunk_by(|a, b| a.intrinsic.target_prefix == b.intrinsic.target_prefix) {
        for pair in builtins.windows(2).filter(|pair| pair[0].name == pair[1].name) {
            let (a, b) = (pair[0].intrinsic.record, pair[1].intrinsic.record);
            errors.push(clash(
                a,
                b,
                format!("`{a}` and `{b}` are both the {compiler} builtin `{}`", pair[0].name),
            ));
        }
        let (first, last) = (builtins[0].name, builtins[builtins.len() - 1].name);
        let shared =
            first.chars().zip(last.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
        groups.push(Group {
            target: builtins[0].intrinsic.target_prefix,
            common: &first[..shared],
            builtins,
        });
    }
    Error::if_any(errors)?;

    if groups.is_empty() && job.release.omits_empty_builtin_brace() {
        job.models.warn(Diagnostic::correction("empty-builtin-map", Span::default()));
    }
    section(job, out, &format!("GET_LLVM_INTRINSIC_FOR_{}_BUILTIN", compiler.to_ascii_uppercase()), |out| {
        wln!(
            out,
            "Intrinsic::ID\nIntrinsic::getIntrinsicFor{compiler}Builtin(StringRef TargetPrefix, \
             StringRef BuiltinName) {{"
        );
        wln!(out, "  using namespace Intrinsic;");
        if groups.is_empty() {
            wln!(out, "  return not_intrinsic;");
        } else {
            write_tables(out, &groups, job.options.long_string_literals);
            write_search(out, &groups);
        }
        wln!(out, "}}");
    });
    Ok(())
}

fn write_tables(out: &mut CppWriter, groups: &[Group], long_literals: bool) {
    let mut pool = StringPool::new();
    let mut tables = CppWriter::new();
    for Group { target, common, builtins } in groups {
        wln!(tables, "  static constexpr BuiltinEntry {target}Names[] = {{");
        for Builtin { name, intrinsic } in *builtins {
            let offset = pool.add(&name[common.len()..]);
            put!(tables, "    {", intrinsic.enum_name, ", ", offset, "}, // ", Comment(name), '\n');
        }
        wln!(tables, "  }};\n");
    }
    pool.write_table(out, "BuiltinNames", long_literals);
    out.push_str(
        "
  struct BuiltinEntry {
    ID IntrinsicID;
    unsigned StrTabOffset;
    const char *getName() const { return BuiltinNames[StrTabOffset].data(); }
    bool operator<(StringRef RHS) const { return strncmp(getName(), RHS.data(), RHS.size()) < 0; }
  };

",
    );
    out.push_str(&tables);
    out.push_str(
        "  struct TargetEntry {
    StringLiteral TargetPrefix;
    ArrayRef<BuiltinEntry> Names;
    StringLiteral CommonPrefix;
    bool operator<(StringRef RHS) const { return TargetPrefix < RHS; };
  };
  static constexpr TargetEntry TargetTable[] = {
",
    );
    for Group { target, common, .. } in groups.iter().filter(|group| !group.target.is_empty()) {
        wln!(out, "    {{\"{}\", {target}Names, \"{}\"}},", LiteralBody(target), LiteralBody(common));
    }
    wln!(out, "  }};\n");
}

fn write_search(out: &mut CppWriter, groups: &[Group]) {
    if let Some(shared) = groups.iter().find(|group| group.target.is_empty()) {
        wln!(
            out,
            "  // The builtins of no target come first.
  StringRef Suffix = BuiltinName;
  if (Suffix.consume_front(\"{}\")) {{
    auto II = lower_bound(Names, Suffix);
    if (II != std::end(Names) && II->getName() == Suffix)
      return II->IntrinsicID;
  }}",
            LiteralBody(shared.common)
        );
    }
    out.push_str(
        "  auto TI = lower_bound(TargetTable, TargetPrefix);
  if (TI == std::end(TargetTable) || TI->TargetPrefix != TargetPrefix)
    return not_intrinsic;
  if (!BuiltinName.consume_front(TI->CommonPrefix))
    return not_intrinsic;
  auto II = lower_bound(TI->Names, BuiltinName);
  if (II == std::end(TI->Names) || II->getName() != BuiltinName)
    return not_intrinsic;
  return II->IntrinsicID;
",
    );
}
