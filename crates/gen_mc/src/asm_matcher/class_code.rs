//! The enumeration of match classes, and the functions that test an operand against one.

use cpp_writer::{Comment, CppWriter, keeping_escapes, put, w, wln, write_string_switch};
use fixedbitset::FixedBitSet;
use gen_api::Job;
use itertools::Itertools;
use llvm_model::matcher::Kind;
use td_source::Result;

use super::classes::Classes;

/// `InvalidMatchClass` and `OptionalMatchClass` come first.
pub const RESERVED_CLASSES: usize = 2;

pub fn write_diagnostic_types(out: &mut CppWriter, classes: &Classes) {
    let types = classes.all.iter().map(|class| class.diagnostic_type).filter(|name| !name.is_empty());
    let types = types.sorted_unstable().dedup().collect_vec();
    types.iter().for_each(|name| wln!(out, "  Match_{name},"));
    if !types.is_empty() {
        wln!(out, "  END_OPERAND_DIAGNOSTIC_TYPES");
    }
}

pub fn write(job: &Job, out: &mut CppWriter, classes: &Classes) -> Result<()> {
    let target = job.models.target()?.name;
    write_enum(out, classes);
    write_diagnostics(out, target, classes);

    let tokens = classes.all.iter().filter(|class| class.kind == Kind::Token);
    let cases = tokens.map(|class| (&class.origin, format!("return MCK_{};", class.name))).collect_vec();
    wln!(out, "static MatchClassKind matchTokenString(StringRef Name) {{");
    write_string_switch(out, "Name", 2, cases.iter().map(|(token, code)| (token.as_str(), code.as_str())));
    wln!(out, "  return InvalidMatchClass;\n}}\n");

    write_is_subclass(out, classes);
    write_validation(job, out, target, classes)?;

    wln!(out, "#ifndef NDEBUG\nconst char *getMatchClassName(MatchClassKind Kind) {{\n  switch (Kind) {{");
    let names = classes.all.iter().map(|class| ("MCK_", class.name.as_str()));
    let reserved = [("", "InvalidMatchClass"), ("", "OptionalMatchClass")];
    for (prefix, name) in reserved.into_iter().chain(names).chain([("", "NumMatchClassKinds")]) {
        put!(out, "  case ", prefix, name, ": return \"", prefix, name, "\";\n");
    }
    wln!(out, "  }}\n  llvm_unreachable(\"not a MatchClassKind\");\n}}\n#endif // NDEBUG\n");
    Ok(())
}

fn write_enum(out: &mut CppWriter, classes: &Classes) {
    wln!(out, "namespace {{\n\n// The kinds of operand. Of two related ones, the narrower comes first.");
    wln!(out, "enum MatchClassKind {{\n  InvalidMatchClass = 0,\n  OptionalMatchClass = 1,");
    let mut previous = (Kind::Token, "", "OptionalMatchClass");
    for class in &classes.all {
        if let (kind, prefix, name) = previous
            && kind != class.kind
        {
            let marker = ["TOKEN", "REGISTER", "REGCLASS_BY_HWMODE"][kind as usize];
            wln!(out, "  MCK_LAST_{marker} = {prefix}{name},");
        }
        previous = (class.kind, "MCK_", &class.name);
        match class.origin.as_str() {
            token if class.kind == Kind::Token => {
                wln!(out, "  MCK_{}, // \"{}\"", class.name, Comment(token))
            }
            "" => wln!(out, "  MCK_{}, // A part of other register classes.", class.name),
            records => wln!(out, "  MCK_{}, // {}", class.name, Comment(records)),
        }
    }
    wln!(out, "  NumMatchClassKinds\n}};\n\n}} // namespace\n");
}

fn write_diagnostics(out: &mut CppWriter, target: &str, classes: &Classes) {
    let worded = classes.all.iter().filter(|class| !class.diagnostic_text.is_empty()).collect_vec();
    if !worded.is_empty() {
        wln!(
            out,
            "static const char *getMatchKindDiag({target}AsmParser::{target}MatchResultTy MatchResult) {{"
        );
        wln!(out, "  switch (MatchResult) {{");
        for class in worded {
            let (name, text) = (class.diagnostic_type, keeping_escapes(class.diagnostic_text));
            wln!(out, "  case {target}AsmParser::Match_{name}:\n    return \"{text}\";");
        }
        wln!(out, "  default:\n    return nullptr;\n  }}\n}}\n");
    }

    wln!(out, "static unsigned getDiagKindFromRegisterClass(MatchClassKind RegisterClass) {{");
    let typed = classes
        .all
        .iter()
        .filter(|its| its.kind == Kind::Registers && !its.diagnostic_type.is_empty())
        .collect_vec();
    if typed.is_empty() {
        return wln!(out, "  return MCTargetAsmParser::Match_InvalidOperand;\n}}\n");
    }
    wln!(out, "  switch (RegisterClass) {{");
    for class in typed {
        wln!(
            out,
            "  case MCK_{}:\n    return {target}AsmParser::Match_{};",
            class.name,
            class.diagnostic_type
        );
    }
    wln!(out, "  default:\n    return MCTargetAsmParser::Match_InvalidOperand;\n  }}\n}}\n");
}

fn write_is_subclass(out: &mut CppWriter, classes: &Classes) {
    out.push_str(
        "// Whether every operand of class A is also one of class B.
static bool isSubclass(MatchClassKind A, MatchClassKind B) {
  if (A == B)
    return true;

  // For each A: the bits from Offset on answer for the Length classes from Start on.
  [[maybe_unused]] static constexpr struct {
    uint32_t Offset;
    uint16_t Start;
    uint16_t Length;
  } Table[] = {
    {0, 0, 0},
    {0, 0, 0},
",
    );
    let mut bits = FixedBitSet::new();
    for (id, class) in classes.all.iter().enumerate() {
        let optional = class.default_method.is_some().then_some(1);
        let supers = optional
            .into_iter()
            .chain(classes.ancestors(id).into_iter().map(|id| id + RESERVED_CLASSES))
            .collect_vec();
        let (offset, start) = (bits.len(), supers.first().copied().unwrap_or(0));
        let length = supers.last().map_or(0, |last| last + 1 - start);
        bits.grow(offset + length);
        supers.iter().for_each(|other| bits.insert(offset + other - start));
        put!(out, "    {", offset, ", ", start, ", ", length, "}, // MCK_", class.name, "\n");
    }
    wln!(out, "  }};\n");
    if bits.is_empty() {
        return wln!(out, "  return false;\n}}\n");
    }
    out.push_str("  static constexpr uint8_t Data[] = {");
    let bytes = bits.as_slice().iter().flat_map(|word| word.to_le_bytes()).take(bits.len().div_ceil(8));
    for (index, byte) in bytes.enumerate() {
        w!(out, "{}0x{byte:02X},", if index % 16 == 0 { "\n    " } else { " " });
    }
    out.push_str(
        "
  };

  auto &Entry = Table[A];
  unsigned Idx = B - Entry.Start;
  if (Idx >= Entry.Length)
    return false;
  Idx += Entry.Offset;
  return (Data[Idx / 8] >> (Idx % 8)) & 1;
}

",
    );
}

fn write_validation(job: &Job, out: &mut CppWriter, target: &str, classes: &Classes) -> Result<()> {
    wln!(
        out,
        "// Match_Success, or the best complaint.
static unsigned validateOperandClass(MCParsedAsmOperand &GOp, MatchClassKind Kind,
                                     const MCSubtargetInfo &STI) {{
  {target}Operand &Operand = ({target}Operand &)GOp;
  if (Kind == InvalidMatchClass)
    return MCTargetAsmParser::Match_InvalidOperand;

  if (Operand.isToken() && Kind <= MCK_LAST_TOKEN)
    return isSubclass(matchTokenString(Operand.getToken()), Kind)
               ? MCTargetAsmParser::Match_Success
               : MCTargetAsmParser::Match_InvalidOperand;

  switch (Kind) {{
  default: break;"
    );
    for class in classes.all.iter().filter(|class| class.kind == Kind::User) {
        wln!(
            out,
            "  case MCK_{}: {{\n    DiagnosticPredicate DP(Operand.{}());",
            class.name,
            class.predicate_method
        );
        wln!(out, "    if (DP.isMatch())\n      return MCTargetAsmParser::Match_Success;");
        if !class.diagnostic_type.is_empty() {
            wln!(
                out,
                "    if (DP.isNearMatch())\n      return {target}AsmParser::Match_{};",
                class.diagnostic_type
            );
        }
        wln!(out, "    break;\n  }}");
    }
    wln!(out, "  }}\n");
    write_mode_lookup(job, out, classes)?;

    let registers = job.models.registers()?.all();
    let namespace = registers.first().map_or(target, |first| first.namespace);
    wln!(out, "  if (Operand.isReg()) {{\n    // Each register's smallest class.");
    wln!(
        out,
        "    static constexpr uint16_t Table[{namespace}::NUM_TARGET_REGS] = {{\n      InvalidMatchClass,"
    );
    for (register, &class) in registers.iter().zip(&classes.of_register) {
        write_entry(out, classes, class, &register.name);
    }
    out.push_str(
        "    };

    MCRegister Reg = Operand.getReg();
    MatchClassKind OpKind = Reg.isPhysical() ? (MatchClassKind)Table[Reg.id()] : InvalidMatchClass;
    return isSubclass(OpKind, Kind) ? (unsigned)MCTargetAsmParser::Match_Success
                                    : getDiagKindFromRegisterClass(Kind);
  }

  if (Kind > MCK_LAST_TOKEN && Kind <= MCK_LAST_REGISTER)
    return getDiagKindFromRegisterClass(Kind);

  return MCTargetAsmParser::Match_InvalidOperand;
}

",
    );
    Ok(())
}

fn write_entry(out: &mut CppWriter, classes: &Classes, class: Option<usize>, comment: &str) {
    let (prefix, name) = class.map_or(("", "InvalidMatchClass"), |id| ("MCK_", &classes.all[id].name));
    put!(out, "      ", prefix, name, ", // ", cpp_writer::Comment(comment), "\n");
}

/// Replaces a class that depends on the hardware mode by the one in force.
fn write_mode_lookup(job: &Job, out: &mut CppWriter, classes: &Classes) -> Result<()> {
    let (defs, modes) = (job.records.defs_of_optional("RegClassByHwMode"), job.models.hw_modes()?);
    if defs.is_empty() {
        return Ok(());
    }
    wln!(out, "  if (Operand.isReg() && Kind > MCK_LAST_REGISTER && Kind <= MCK_LAST_REGCLASS_BY_HWMODE) {{");
    wln!(
        out,
        "    static constexpr MatchClassKind RegClassByHwModeMatchTable[{}][{}] = {{",
        modes.count(),
        defs.len()
    );
    for mode in modes.ids() {
        wln!(out, "     {{ // {}", Comment(modes.name(mode)));
        for &def in &defs {
            let chosen = modes.choices(def).iter().find(|choice| choice.0 == mode);
            write_entry(out, classes, chosen.and_then(|choice| classes.of_def(choice.1)), def.name());
        }
        wln!(out, "     }},");
    }
    wln!(
        out,
        "    }};\n    static_assert(MCK_LAST_REGCLASS_BY_HWMODE == MCK_LAST_REGISTER + {});",
        defs.len()
    );
    wln!(out, "    const unsigned HwMode = STI.getHwMode(MCSubtargetInfo::HwMode_RegInfo);");
    wln!(out, "    Kind = RegClassByHwModeMatchTable[HwMode][Kind - (MCK_LAST_REGISTER + 1)];\n  }}\n");
    Ok(())
}
