use llvm_model::instructions::{Flag, Instruction};
use llvm_model::patterns::Rank;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::shadows::Shadowed;
use crate::facts::syntax::mnemonic;
use crate::facts::words;
use crate::finding::Findings;
use crate::finding::where_they_part;

pub const RULE: Rule = Rule {
    name: "shadowed-pattern",
    is_default: true,
    summary: "A pattern that can never be chosen",
    explanation: "\
The DAG selector takes the first pattern that matches. An earlier one matches all that this one does,
under the same or fewer features. A pattern is reported only if all its forms are hidden: each
alternative, order of operands and hardware mode. Where a target has several register banks, patterns
with other register classes are left alone, since GlobalISel tells those apart. So is an instruction's
own pattern that loses to a pseudo instruction, to the same mnemonic, to one that sets fewer implicit
registers such as the flags, or to another instruction's own pattern on other operands, since a later pass
chooses among those.",
    bad: "
def small : ImmLeaf<i32, [{ return isUInt<4>(Imm); }]>;
def : Pat<(add GPR:$a, small:$b), (ADD $a, (ORI R0, imm:$b))>;
",
    good: "
def small : ImmLeaf<i32, [{ return isUInt<4>(Imm); }]>;
let AddedComplexity = 1 in
def : Pat<(add GPR:$a, small:$b), (ADD $a, (ORI R0, imm:$b))>;
",
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let patterns = context.models.selector_patterns()?;
    for shadowed in context.shadowed()?.iter().filter(|it| !it.is_repeat) {
        let (def, winner) = (shadowed.pattern.record, shadowed.winner.record);
        if is_on_purpose(context, shadowed)? {
            continue;
        }
        let (own, other) = where_they_part(def, winner);
        let gives = |pattern| patterns.result(pattern).word();
        let message = format!(
            "{} is never chosen, so it never gives `{}`",
            words::pattern(def),
            gives(shadowed.pattern)
        );
        let rival = format!(
            "{} matches all that it does, and gives `{}`",
            words::pattern(winner),
            gives(shadowed.winner)
        );
        let advice = format!(
            "that one is tried first, since {}; remove one, or tell them apart by `Predicates` or `AddedComplexity`",
            reason(shadowed.ranks)
        );
        findings.add(def, Diagnostic::warning(own, message).note(other, rival).note(None, advice));
    }
    Ok(())
}

/// An instruction gets its flags from its own pattern, even if a later pass is what chooses it.
fn is_on_purpose<'r>(context: &Context<'_, 'r>, shadowed: &Shadowed<'_, 'r>) -> Result<bool> {
    let (patterns, instructions) = (context.models.selector_patterns()?, context.models.instructions()?);
    let Some(own) = instructions.get(shadowed.pattern.record) else { return Ok(false) };
    let winner = patterns.result(shadowed.winner).instruction().and_then(|shape| instructions.get(shape.def));
    let is_other_form = |other: &Instruction<'r>| {
        let has_other_operands = || {
            let [a, b] = [shadowed.pattern, shadowed.winner].map(|it| patterns.source(it).to_string());
            a != b || !own.operands.iter().map(|it| it.def).eq(other.operands.iter().map(|it| it.def))
        };
        let sets_more = || {
            let [its, others] = [own.def, other.def].map(|it| it.defs("Defs").unwrap_or_default());
            its.iter().any(|register| !others.contains(register))
        };
        other.is(Flag::Pseudo)
            || sets_more()
            || mnemonic(other.asm_string) == mnemonic(own.asm_string)
            || other.def == shadowed.winner.record && has_other_operands()
    };
    let mut is_switched_off = false;
    patterns.source(shadowed.pattern).walk(|node| {
        let is_false =
            |code: &str| code.trim().ends_with("return false;") && code.matches("return").count() == 1;
        is_switched_off |= node.predicates().any(|call| is_false(call.fragment.code));
    });
    Ok(is_switched_off || winner.is_some_and(is_other_form))
}

fn reason([first, later]: [Rank; 2]) -> String {
    if first.complexity != later.complexity {
        format!("its complexity is {} against {}", first.complexity.0, later.complexity.0)
    } else if first.cost != later.cost {
        "its result is cheaper".into()
    } else if first.code_size != later.code_size {
        "its result has a smaller `CodeSize`".into()
    } else {
        "the two rank alike and it is the earlier".into()
    }
}
