use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::discards;
use crate::facts::words;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "overridden-requires",
    is_default: false,
    summary: "A predicate that a later list drops, where that is often meant",
    explanation: "\
As `discarded-requires`, in two cases. The list is set in the body of an instruction format or another such
class, where many targets put a default. Or a pattern on vectors loses a `let`'s predicate that none of its
instructions needs. Such a predicate mostly says that the type is legal, which the legalizer sees to.",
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
    for discard in discards::find(context).into_iter().filter(|it| it.is_doubtful) {
        let (subject, lost) =
            (words::subject(discard.def), words::list(discard.lost.iter().map(|&it| words::predicate(it))));
        let warning =
            Diagnostic::warning(discard.overwrite.span, format!("{subject} does not require {lost}"))
                .note(discard.given_at, "it is given this list, which is then replaced");
        findings.add(discard.def, warning);
    }
    Ok(())
}
