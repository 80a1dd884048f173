use td_source::Result;

use super::Rule;
use crate::Context;
use crate::facts::alias_gaps;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "alias-may-lack-feature",
    is_default: false,
    summary: "An alias that lacks a feature, where that seldom shows",
    explanation: "\
As `alias-lacks-feature`, in three cases. The feature comes with the alias's own: every processor that meets
those has it, and none names it. Or it is a mode, which the parser often tests itself: no processor has it,
and some instruction or alias asks for its absence. Or wherever the feature is absent, another instruction
has the alias's mnemonic and takes its operands, and the assembler is likely to take that one.",
    bad: r#"
def NoMul : Predicate<"!Subtarget->hasMul()">, AssemblerPredicate<(all_of (not FeatureMul))>;
def SQUARE : RegisterForm<0x32, "square">, Requires<[NoMul]>;
def : InstAlias<"square $rd, $ra", (MUL GPR:$rd, GPR:$ra, GPR:$ra)>;
"#,
    good: r#"
def NoMul : Predicate<"!Subtarget->hasMul()">, AssemblerPredicate<(all_of (not FeatureMul))>;
def SQUARE : RegisterForm<0x32, "square">, Requires<[NoMul]>;
def : InstAlias<"square $rd, $ra", (MUL GPR:$rd, GPR:$ra, GPR:$ra)>, Requires<[HasMul]>;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for gap in alias_gaps::find(context)?.iter().filter(|gap| gap.is_doubtful) {
        findings.add(gap.alias, gap.warning());
    }
    Ok(())
}
