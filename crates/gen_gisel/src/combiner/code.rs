//! Fills the `${name}`s in a rule's C++.

use rustc_hash::FxHashMap;
use td_records::Record;
use td_source::{Diagnostic, Result};

/// The C++ that each name stands for.
#[derive(Default)]
#[doc(alias = "CodeExpansions")]
pub struct Expansions(FxHashMap<String, String>);

/// Whether expanded C++ looks at no matched instruction but the root.
pub fn reads_only_root(code: &str) -> bool {
    code.split("State.MIs").skip(1).all(|rest| rest.starts_with("[0]"))
}

impl Expansions {
    /// A name keeps its first meaning.
    pub fn declare(&mut self, name: &str, code: impl FnOnce() -> String) {
        if !self.0.contains_key(name) {
            self.0.insert(name.into(), code());
        }
    }

    pub fn get(&self, name: &str) -> Option<&String> {
        self.0.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &String)> {
        self.0.iter().map(|(name, code)| (name.as_str(), code))
    }

    /// `\$` stands for a plain `$`. Every other backslash belongs to the C++.
    pub fn expand(&self, mut code: &str, rule: Record, warnings: &mut Vec<Diagnostic>) -> Result<String> {
        let mut out = String::with_capacity(code.len());
        while let Some(at) = code.find(['$', '\\']) {
            out.push_str(&code[..at]);
            code = match code.as_bytes()[at..] {
                [b'\\', b'$', ..] => {
                    out.push('$');
                    &code[at + 2..]
                }
                [b'\\', ref rest @ ..] => {
                    warnings.push(Diagnostic::correction("combiner-backslash", rule.span()));
                    let end = at + if rest.starts_with(b"\\") { 2 } else { 1 };
                    out.push_str(&code[at..end]);
                    &code[end..]
                }
                [b'$', b'{', ..] => {
                    let Some((name, rest)) = code[at + 2..].split_once('}') else {
                        return Err(rule
                            .error(format!("a `${{` in the C++ of `{rule}` is never closed"))
                            .into());
                    };
                    out.push_str(self.get(name).ok_or_else(|| self.unknown(name, rule))?);
                    rest
                }
                _ => {
                    warnings.push(rule.warning(format!(
                        "a lone `$` in the C++ of `{rule}` is copied; write `${{name}}` or `\\$`"
                    )));
                    out.push('$');
                    &code[at + 1..]
                }
            };
        }
        Ok(out + code)
    }

    fn unknown(&self, name: &str, rule: Record) -> Diagnostic {
        let mut known: Vec<&str> = self.0.keys().map(String::as_str).collect();
        known.sort_unstable();
        rule.error(format!("the C++ of `{rule}` uses `${{{name}}}`, which the rule does not bind"))
            .suggest(name, known)
    }
}
