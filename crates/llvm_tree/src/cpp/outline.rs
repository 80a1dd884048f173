//! The functions, variables and classes of a file, found by its brackets alone.

use std::ops::Range;

use super::tokens::{Kind, Token, directive_length, group_length};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// With its body.
    Function,
    /// A variable, or a function without its body.
    Declaration,
    /// With its body. Its members follow.
    Class,
}

pub struct Item<'a> {
    pub form: Form,
    pub name: &'a str,
    /// `A` in `A::f`.
    pub qualifier: Option<&'a str>,
    /// Whether it is outside every class, and not private to its file.
    pub is_global: bool,
    /// For a class, its head.
    pub tokens: Range<usize>,
}

/// Where the name stands in `head`, whose next token is `(` or `=`.
fn name_in(head: &[Token]) -> Option<usize> {
    let operator = head.iter().position(|token| token.text == "operator");
    operator.or(head.iter().rposition(|token| token.kind == Kind::Word))
}

fn qualifier<'a>(before: &[Token<'a>]) -> Option<&'a str> {
    let before = before.split_last().filter(|(last, _)| last.text == "~").map_or(before, |(_, rest)| rest);
    match before {
        [.., owner, colons] if colons.text == "::" => Some(owner.text),
        _ => None,
    }
}

pub fn outline<'a>(tokens: &[Token<'a>]) -> Vec<Item<'a>> {
    // For each open brace, whether what it holds can be global.
    let mut scopes: Vec<bool> = Vec::new();
    let (mut items, mut start, mut at) = (Vec::new(), 0, 0);
    let (mut name, mut has_parameters) = (None, false);
    while let Some(token) = tokens.get(at) {
        let head = &tokens[start..at];
        let has = |texts: &[&str]| head.iter().position(|token| texts.contains(&token.text));
        let group = || group_length(&tokens[at..]).unwrap_or(tokens.len() - at);
        let is_open = scopes.last().copied().unwrap_or(true);
        // Its length, whether the next item starts after it, and what it completes.
        let (length, ends, form) = match token.text {
            "#" if token.kind == Kind::Directive => (directive_length(&tokens[at..]), head.is_empty(), None),
            "(" | "=" if name.is_none() => {
                name = name_in(head).map(|offset| start + offset);
                has_parameters = token.text == "(" || has(&["operator"]).is_some();
                (if token.text == "(" { group() } else { 1 }, false, None)
            }
            "(" | "[" => (group(), false, None),
            "{" if has_parameters => (group(), true, Some(Form::Function)),
            "{" if has(&["namespace", "\"C\""]).is_some() => {
                scopes.push(is_open && head.last().is_some_and(|last| last.text != "namespace"));
                (1, true, None)
            }
            "{" if name.is_none() && has(&["class", "struct"]).is_some() && has(&["enum"]).is_none() => {
                let named = &head[..has(&[":", "final"]).unwrap_or(head.len())];
                name = name_in(named).map(|offset| start + offset);
                scopes.push(false);
                (1, true, Some(Form::Class))
            }
            "{" => (group(), false, None),
            "}" => {
                scopes.pop();
                (1, true, None)
            }
            ":" => {
                (1, matches!(head, [only] if ["public", "protected", "private"].contains(&only.text)), None)
            }
            ";" => (1, true, Some(Form::Declaration)),
            _ => (1, false, None),
        };
        at += length;
        if let (Some(form), Some(name)) = (form, name) {
            let before = &tokens[start..name];
            let is_private = before.iter().any(|token| ["static", "using", "typedef"].contains(&token.text));
            let (name, qualifier) = (tokens[name].text, qualifier(before));
            items.push(Item { form, name, qualifier, is_global: is_open && !is_private, tokens: start..at });
        }
        if ends {
            (start, name, has_parameters) = (at, None, false);
        }
    }
    items
}
