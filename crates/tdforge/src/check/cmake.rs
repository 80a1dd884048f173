//! The `tablegen()` calls of a `CMakeLists.txt`. It follows `set` and `list(APPEND)`, and takes every branch of an `if`.

use std::collections::HashMap;

#[derive(Debug, PartialEq)]
pub struct TablegenCall {
    /// `LLVM_TARGET_DEFINITIONS` at the call.
    pub input: String,
    pub output: String,
    pub flags: Vec<String>,
}

/// After `#` or at an argument: the length of `[=[ ... ]=]`, and its content.
fn bracketed(text: &str) -> Option<(usize, &str)> {
    let rest = text.strip_prefix('[')?;
    let level = rest.len() - rest.trim_start_matches('=').len();
    let content = rest[level..].strip_prefix('[')?;
    let end = content.find(&format!("]{}]", "=".repeat(level)))?;
    Some((end + 2 * level + 4, &content[..end]))
}

/// Each command, with its name first. Quotes are dropped, as the shell of a build drops those inside a word.
fn commands(mut text: &str) -> Vec<Vec<String>> {
    let (mut all, mut words, mut word) = (Vec::new(), Vec::new(), None::<String>);
    let (mut depth, mut is_quoted) = (0_usize, false);
    while let Some(next) = text.chars().next() {
        if let Some((length, content)) = bracketed(text).filter(|_| word.is_none()) {
            (word, text) = (Some(content.into()), &text[length..]);
            continue;
        }
        text = &text[next.len_utf8()..];
        match next {
            '\\' => {
                let escaped = text.chars().next();
                word.get_or_insert_default().extend(escaped);
                text = &text[escaped.map_or(0, char::len_utf8)..];
            }
            '"' => (is_quoted, word) = (!is_quoted, Some(word.unwrap_or_default())),
            _ if is_quoted || !next.is_whitespace() && !"#()".contains(next) => {
                word.get_or_insert_default().push(next)
            }
            _ => {
                words.extend(word.take());
                match next {
                    '#' => {
                        text =
                            &text[bracketed(text).map_or(text.find('\n').unwrap_or(text.len()), |it| it.0)..]
                    }
                    '(' => depth += 1,
                    ')' if depth > 1 => depth -= 1,
                    ')' => (depth, _) = (0, all.push(std::mem::take(&mut words))),
                    _ => {}
                }
            }
        }
    }
    all
}

/// Longer values are cut, since a few `set`s can double one without end.
const LONGEST_VALUE: usize = 1 << 16;

/// A variable that the file does not set is empty.
fn expand(word: &str, variables: &HashMap<String, String>) -> String {
    let mut parts = word.split("${");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for (name, rest) in parts.map(|part| part.split_once('}').unwrap_or(("", part))) {
        expanded +=
            variables.get(name).filter(|it| expanded.len() + it.len() <= LONGEST_VALUE).map_or("", |it| it);
        expanded += rest;
    }
    expanded
}

pub fn tablegen_calls(text: &str) -> Vec<TablegenCall> {
    let (mut variables, mut calls) = (HashMap::<String, String>::new(), Vec::new());
    let elements =
        |list: &str| list.split(';').filter(|it| !it.is_empty()).map(String::from).collect::<Vec<_>>();
    for command in commands(text.trim_start_matches('\u{feff}')) {
        let Some((name, words)) = command.split_first() else { continue };
        let words: Vec<String> = words.iter().flat_map(|word| elements(&expand(word, &variables))).collect();
        let value_of = |name: &str| variables.get(name).cloned().unwrap_or_default();
        match (&*name.to_ascii_lowercase(), &words[..]) {
            ("set", [variable, values @ ..]) => _ = variables.insert(variable.clone(), values.join(";")),
            ("list", [verb, variable, values @ ..]) if verb == "APPEND" => {
                variables.insert(variable.clone(), format!("{};{}", value_of(variable), values.join(";")));
            }
            ("tablegen", [project, output, rest @ ..]) if project == "LLVM" => {
                let is_keyword = |word: &str| ["DEPENDS", "EXTRA_INCLUDES", "EXTRA_OUTPUTS"].contains(&word);
                let mut flags = elements(&value_of("LLVM_TABLEGEN_FLAGS"));
                flags.extend(rest.iter().take_while(|word| !is_keyword(word)).cloned());
                calls.push(TablegenCall {
                    input: value_of("LLVM_TARGET_DEFINITIONS"),
                    output: output.clone(),
                    flags,
                });
            }
            _ => {}
        }
    }
    calls
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_follows_variables_quotes_and_comments() {
        let text = "SET(LLVM_TARGET_DEFINITIONS \"My Toy.td\") # tablegen(LLVM no.inc -gen-no)\r\n\
                    set(more -a -b)\n#[[\ntablegen(LLVM no.inc)\n]]\n\
                    if((A) AND B)\n  tablegen (LLVM one.inc -gen-x # why (not)\n    -c=\"d\" ${more} ${unset} DEPENDS z)\n\
                    endif()\nlist(APPEND LLVM_TABLEGEN_FLAGS -DX)\nclang_tablegen(no.inc)\ntablegen(LLVM two.inc)";
        let calls = tablegen_calls(text);
        let calls: Vec<_> =
            calls.iter().map(|it| format!("{}: {} {}", it.input, it.output, it.flags.join(" "))).collect();
        assert_eq!(calls, ["My Toy.td: one.inc -gen-x -c=d -a -b", "My Toy.td: two.inc -DX"]);
    }
}
