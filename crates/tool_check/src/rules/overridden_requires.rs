use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::discards::{self, Origin};
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "overridden-requires",
    is_default: false,
    summary: "A predicate from the body of a base class that a later list drops",
    explanation: "\
As `discarded-requires`, for a list that is set in the body of an instruction format or another such
class. Many targets put a default there, and mean to replace it.",
    bad: r#"
class WideForm<bits<8> opcode, string mnemonic> : RegisterForm<opcode, mnemonic> { let Predicates = [HasWide]; }
let Predicates = [HasMul] in
def MULH : WideForm<0x32, "mulh">;
"#,
    good: r#"
class WideForm<bits<8> opcode, string mnemonic> : RegisterForm<opcode, mnemonic> { let Predicates = [HasWide]; }
let Predicates = [HasMul, HasWide] in
def MULH : WideForm<0x32, "mulh">;
"#,
    needs_target: true,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    for discard in discards::find(context).into_iter().filter(|it| it.origin == Origin::Default) {
        let (subject, lost) =
            (words::subject(discard.def), words::list(discard.lost.iter().map(|&it| words::predicate(it))));
        let warning =
            Diagnostic::warning(discard.overwrite.span, format!("{subject} does not require {lost}"))
                .note(discard.given_at, "it inherits this list, which is then replaced");
        findings.add(discard.def, warning);
    }
    Ok(())
}
