//! The functions that tell which hardware modes are in force.

use cpp_writer::{CppWriter, wln};
use llvm_model::hw_modes::HwModeId;
use llvm_model::predicates::{assembler_condition, code_condition};
use td_source::{Diagnostic, Result};

use super::Plan;

/// Each `HwModeType`, with the classes of the values that it chooses between.
const PURPOSES: [(&str, &[&str]); 3] = [
    ("ValueType", &["ValueType"]),
    ("RegInfo", &["RegInfo", "Register", "SubRegRange", "RegisterClassLike"]),
    ("EncodingInfo", &["InstructionEncoding"]),
];

pub fn declare(plan: &Plan, out: &mut CppWriter) {
    if plan.modes.count() > 1 {
        wln!(out, "  unsigned getHwModeSet() const {};", plan.overrides);
        wln!(out, "  unsigned getHwMode(enum HwModeType type = HwMode_Default) const {};", plan.overrides);
    }
}

pub fn enumeration(plan: &Plan, out: &mut CppWriter) {
    let modes = plan.modes;
    if modes.count() > 1 {
        wln!(out, "  enum class {}HwModeBits : unsigned {{\n    DefaultMode = 0,", plan.target);
        modes
            .ids()
            .skip(1)
            .for_each(|mode| wln!(out, "    {} = (1 << {}),", modes.name(mode), mode.index() - 1));
        wln!(out, "    LLVM_MARK_AS_BITMASK_ENUM({}),\n  }};", modes.name(HwModeId::new(modes.count() - 1)));
    }
}

pub fn define(plan: &Plan, class: &str, for_mc: bool, out: &mut CppWriter) -> Result<()> {
    if plan.modes.count() > 1 {
        mode_set(plan, class, for_mc, out)?;
        mode_for_purpose(plan, class, out);
    }
    Ok(())
}

fn mode_set(plan: &Plan, class: &str, for_mc: bool, out: &mut CppWriter) -> Result<()> {
    let t = plan.target;
    wln!(
        out,
        "// A bit for each mode in force, apart from the default.\nunsigned {class}::getHwModeSet() const {{"
    );
    let prologs = plan.records.defs_of_optional("HwModePredicateProlog");
    if for_mc {
        wln!(out, "  [[maybe_unused]] const FeatureBitset &FB = getFeatureBits();");
    } else if prologs.is_empty() {
        wln!(out, "  [[maybe_unused]] const auto *Subtarget = static_cast<const {t}Subtarget *>(this);");
    } else {
        for prolog in prologs {
            wln!(out, "{}", prolog.string("Code")?);
        }
    }
    wln!(out, "  unsigned Modes = 0;");
    for mode in plan.modes.ids().skip(1) {
        let predicates = plan.modes.predicates(mode)?;
        let mut condition = match for_mc && !predicates.is_empty() {
            true => assembler_condition(t, &predicates)?.unwrap_or("false".into()),
            false => code_condition(&predicates)?,
        };
        if condition.is_empty() {
            let place = plan.modes.def(mode).map(|def| def.span());
            plan.models.warn(Diagnostic::correction("mode-without-condition", place));
            condition.push_str("true");
        }
        wln!(
            out,
            "  if ({condition}) Modes |= (1 << {}); // {}",
            mode.index() - 1,
            cpp_writer::Comment(plan.modes.name(mode))
        );
    }
    wln!(out, "  return Modes;\n}}\n");
    Ok(())
}

fn mode_for_purpose(plan: &Plan, class: &str, out: &mut CppWriter) {
    let mut masks = [0u32; PURPOSES.len()];
    for (mode, value) in plan.modes.all_choices().filter(|choice| choice.0 != HwModeId::DEFAULT) {
        let counts = |class: &str| class != "Register" || plan.release.has_registers_by_hw_mode();
        if let Some(at) = PURPOSES
            .iter()
            .position(|(_, classes)| classes.iter().any(|class| value.is_a(class) && counts(class)))
        {
            masks[at] |= 1 << (mode.index() - 1);
        }
    }
    wln!(
        out,
        "unsigned {class}::getHwMode(enum HwModeType type) const {{
  unsigned Modes = getHwModeSet();
  if (!Modes)
    return Modes;
  switch (type) {{
  case HwMode_Default:
    return llvm::countr_zero(Modes) + 1;"
    );
    for ((purpose, _), mask) in PURPOSES.into_iter().zip(masks) {
        if mask == 0 && plan.release.skips_unused_mode_kinds() {
            wln!(out, "  case HwMode_{purpose}:\n    return 0;");
            continue;
        }
        wln!(
            out,
            r#"  case HwMode_{purpose}:
    Modes &= {mask};
    if (!Modes)
      return Modes;
    if (!llvm::has_single_bit<unsigned>(Modes))
      llvm_unreachable("several hardware modes that choose a {purpose} are in force");
    return llvm::countr_zero(Modes) + 1;"#
        );
    }
    wln!(out, "  }}\n  llvm_unreachable(\"no such HwModeType\");\n  return 0;\n}}\n");
}
