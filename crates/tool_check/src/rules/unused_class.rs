use itertools::Itertools;
use rustc_hash::FxHashSet;
use td_source::{Diagnostic, Result};

use super::Rule;
use crate::Context;
use crate::facts::text;
use crate::finding::Findings;

pub const RULE: Rule = Rule {
    name: "unused-class",
    is_default: false,
    summary: "A class or multiclass that nothing refers to",
    explanation: "\
Its name occurs only once in the description, outside comments and strings. Another description that
includes the same file may still use it.",
    bad: "
class ShiftForm<bits<8> opcode, string mnemonic> : RegisterForm<opcode, mnemonic>;
",
    good: r#"
class ShiftForm<bits<8> opcode, string mnemonic> : RegisterForm<opcode, mnemonic>;
def SAR : ShiftForm<0x17, "sar">;
"#,
    needs_target: false,
    check,
};

fn check(context: &Context, findings: &mut Findings) -> Result<()> {
    let (mut defined, mut used) = (Vec::new(), FxHashSet::default());
    let sources = context.records.sources();
    for file in sources.files() {
        // Every target includes the intrinsics of all the others.
        let is_own = !file.included_at.is_some_and(|include| sources.text(include).contains("\"llvm/"));
        let code = text::pieces(&file.text).filter_map(|(is_comment, piece)| (!is_comment).then_some(piece));
        for (before, word) in code.tuple_windows() {
            match before {
                "class" | "multiclass" => {
                    defined.extend(is_own.then(|| (before, word, text::span_of(file, word))))
                }
                _ => _ = used.insert(word),
            }
        }
    }
    for (kind, name, span) in defined.into_iter().filter(|entry| !used.contains(entry.1)) {
        findings.add_plain(Diagnostic::warning(span, format!("nothing refers to the {kind} `{name}`")));
    }
    Ok(())
}
