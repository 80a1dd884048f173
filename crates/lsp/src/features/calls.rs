//! The arguments of classes, multiclasses and operators: signature help and inlay hints.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use td_fmt::structure::Statement;
use td_syntax::Kind;

use super::{Answer, Query, operators};
use crate::syntax::{Parameter, Syntax, comment_on};
use crate::text::length;

/// A class or multiclass.
pub struct Template {
    pub parameters: Vec<Parameter>,
    pub parents: Vec<String>,
    pub comment: String,
}

impl Template {
    fn new(syntax: &Syntax, statement: &Statement, comment: String) -> Template {
        let parents = syntax.parents(statement).map(Into::into).collect();
        Template { parameters: syntax.parameters(statement), parents, comment }
    }

    /// The document's own text comes first, since the snapshot may be older.
    pub fn find(query: &Query, name: &str, is_multiclass: bool) -> Option<Template> {
        let (syntax, keyword) = (query.syntax(), if is_multiclass { Kind::Multiclass } else { Kind::Class });
        let own =
            syntax.statements().iter().rfind(|it| it.keyword == keyword && syntax.word(it.first + 1) == name);
        // It may be declared here, and defined elsewhere.
        if let Some(own) = own.filter(|own| own.last > own.first + 2) {
            return Some(Template::new(
                syntax,
                own,
                comment_on(&syntax.text, syntax.tokens[own.first].start as usize),
            ));
        }
        let (sources, region) = (query.snapshot?.sources(), query.snapshot?.template(name, is_multiclass)?);
        let (file, syntax) = (sources.file_of(region), Syntax::new(Arc::new(sources.text(region).into())));
        Some(Template::new(
            &syntax,
            syntax.statements().first()?,
            comment_on(&file.text, (region.start - file.start) as usize),
        ))
    }
}

/// For the name at a token: whether it means a multiclass, unless there is none by that name.
pub fn prefers_multiclass(syntax: &Syntax, name: usize) -> bool {
    syntax.place(name).depth == 0
        && matches!(syntax.structure.statement_of(name).keyword, Kind::Defm | Kind::Multiclass)
}

/// Whether the bracket opens the arguments of a class or multiclass.
pub fn is_call(syntax: &Syntax, opener: usize) -> bool {
    syntax.kind(opener) == Kind::Less
        && syntax.before(opener) == Kind::Name
        && !matches!(syntax.before(opener - 1), Kind::Class | Kind::Multiclass | Kind::Let)
}

pub fn callee(query: &Query, syntax: &Syntax, opener: usize) -> Option<Template> {
    let find = |is_multiclass| Template::find(query, syntax.word(opener - 1), is_multiclass);
    prefers_multiclass(syntax, opener - 1).then(|| find(true)).flatten().or_else(|| find(false))
}

/// The text before `offset`, and then a name. That is the last token, unless it would be in a string or a comment.
pub fn up_to(query: &Query, offset: usize) -> Syntax {
    Syntax::new(Arc::new(format!("{} x", &query.text().as_str()[..offset])))
}

/// The position of the parameter that the last of a call's arguments is for.
pub fn current_parameter(syntax: &Syntax, opener: usize, parameters: &[Parameter]) -> usize {
    let items = syntax.items(opener);
    let named = items.last().filter(|item| syntax.kind(item.start + 1) == Kind::Equals);
    named
        .and_then(|item| parameters.iter().position(|it| it.name == syntax.word(item.start)))
        .unwrap_or(items.len() - 1)
}

fn signature(
    query: &Query,
    (start, end): (&str, &str),
    parameters: &[&str],
    active: usize,
    text: &str,
) -> Value {
    let (mut label, mut listed) = (start.to_owned(), Vec::new());
    let has_offsets = query
        .supports("/textDocument/signatureHelp/signatureInformation/parameterInformation/labelOffsetSupport");
    for (number, parameter) in parameters.iter().enumerate() {
        label += if number > 0 { ", " } else { "" };
        let offsets = [length(&label), length(&label) + length(parameter)];
        listed.push(if has_offsets { json!({ "label": offsets }) } else { json!({ "label": parameter }) });
        label += parameter;
    }
    let signature = json!({ "label": label + end, "documentation": text, "parameters": listed });
    json!({ "signatures": [signature], "activeSignature": 0, "activeParameter": active })
}

pub fn signature_help(query: &Query) -> Answer {
    let syntax = &up_to(query, query.offset()?);
    let help = |opener: usize| {
        if is_call(syntax, opener) {
            let Template { parameters, comment, .. } = callee(query, syntax, opener)?;
            let declarations = parameters.iter().map(|it| it.declaration.as_str()).collect_vec();
            let (start, active) =
                (format!("{}<", syntax.word(opener - 1)), current_parameter(syntax, opener, &parameters));
            return Some(signature(query, (&start, ">"), &declarations, active, &comment));
        }
        let operator = (syntax.place(opener).item..opener).rfind(|&at| syntax.kind(at) == Kind::Operator);
        let (whole, text) =
            operators::find(syntax.word(operator.filter(|_| syntax.kind(opener) == Kind::OpenParen)?))?;
        let (start, operands) = whole.split_at(whole.find('(')? + 1);
        let operands = operands.trim_end_matches(')').split(", ").collect_vec();
        let last = operands.iter().position(|it| *it == "...").map_or(usize::MAX, |dots| dots - 1);
        Some(signature(query, (start, ")"), &operands, last.min(syntax.items(opener).len() - 1), text))
    };
    Ok(syntax
        .tokens
        .len()
        .checked_sub(1)
        .and_then(|last| syntax.openers(last).find_map(help))
        .unwrap_or_default())
}

pub fn inlay_hints(query: &Query) -> Answer {
    const PARAMETER: u8 = 2;
    let (syntax, wanted, mut templates, mut hints) =
        (query.syntax(), query.bytes()?, FxHashMap::default(), Vec::new());
    let is_in_view = |statement: &&Statement| {
        let bytes = syntax.bytes(syntax.header(statement));
        bytes.start <= wanted.end && wanted.start <= bytes.end
    };
    let tokens = syntax.statements().iter().filter(is_in_view).flat_map(|statement| syntax.header(statement));
    for opener in tokens.filter(|&at| is_call(syntax, at)) {
        let key = (syntax.word(opener - 1), prefers_multiclass(syntax, opener - 1));
        let Some(template) = templates.entry(key).or_insert_with(|| callee(query, syntax, opener)) else {
            continue;
        };
        let is_positional =
            |item: &std::ops::Range<usize>| !item.is_empty() && syntax.kind(item.start + 1) != Kind::Equals;
        for (item, parameter) in
            syntax.items(opener).into_iter().take_while(is_positional).zip(&template.parameters)
        {
            let start = syntax.tokens[item.start].start as usize;
            let says_it = item.len() == 1 && syntax.word(item.start).eq_ignore_ascii_case(&parameter.name);
            if !says_it && (wanted.start..=wanted.end).contains(&start) {
                hints.push((start, format!("{}:", parameter.name)));
            }
        }
    }
    let hint = |(start, label)| json!({ "position": query.text().position(start), "label": label, "kind": PARAMETER, "paddingRight": true });
    Ok(hints.into_iter().sorted().map(hint).collect())
}
