//! What a name is: a def's final values and encoding, a class's arguments, the records that a `defm` makes.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};
use td_eval::provenance::{DefinitionKind, Target};
use td_eval::story::{self, Setting};
use td_index::entities::kind_name;
use td_index::{Index, diagram, one_line};
use td_records::{FieldValue, Record};
use td_source::Span;
use td_syntax::Kind;

use super::{Answer, Query, operators};
use crate::snapshot::{Mention, Snapshot, makers};
use crate::syntax::{Syntax, comment_on};

const MOST_NAMES: usize = 60;
const MOST_CHARACTERS: usize = 120;

/// Users' text stays text, whatever backticks it has.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    if text.is_empty() { String::new() } else { format!("{fence}{language}\n{}\n{fence}", text.trim_end()) }
}

fn shortened(mut text: String) -> String {
    if let Some((cut, _)) = text.char_indices().nth(MOST_CHARACTERS) {
        text.replace_range(cut.., "...");
    }
    text
}

pub fn hover(query: &Query) -> Answer {
    let (syntax, text) = (query.syntax(), query.text());
    let token = syntax.token_at(query.offset()?);
    let operator = token.and_then(|at| operators::find(syntax.word(at)));
    let included =
        syntax.includes().find(|(its, _)| Some(*its) == token).and_then(|(_, name)| query.resolve(name));
    let mut bytes = token.map(|at| syntax.tokens[at].range()).unwrap_or_default();
    let paragraphs = match (operator, included, query.mentions()?) {
        (Some((signature, meaning)), ..) => vec![fenced("tablegen", signature), meaning.into()],
        (_, Some(path), _) => vec![fenced("text", &path)],
        (.., Some((snapshot, mentions))) => {
            bytes = mentions[0].start..mentions[0].end;
            snapshot.with_index(|index| {
                Describer { snapshot, index, path: &query.document.path }.mentions(&mentions)
            })
        }
        _ => return Ok(Value::Null),
    };
    let value = paragraphs.iter().filter(|paragraph| !paragraph.is_empty()).join("\n\n");
    Ok(json!({ "contents": { "kind": "markdown", "value": value }, "range": text.range(bytes) }))
}

/// Each of its methods gives paragraphs of Markdown.
struct Describer<'a, 'r> {
    snapshot: &'a Snapshot,
    index: &'a Index<'r>,
    /// The document's.
    path: &'a str,
}

impl<'r> Describer<'_, 'r> {
    fn mentions(&self, mentions: &[Mention]) -> Vec<String> {
        let (index, first) = (self.index, mentions[0]);
        let def = |mention: &Mention| {
            if let Target::Record(id) = mention.target { Some(index.records.record(id)) } else { None }
        };
        let mut found = mentions.iter().filter_map(def).unique().collect_vec();
        td_records::sort_by_name(&mut found);
        match (&found[..], index.kind(first.target)) {
            ([def], _) => self.def(*def),
            ([_, ..], _) => self.names("It finds", &found),
            (_, kind @ (DefinitionKind::Def | DefinitionKind::Defm)) => {
                match &index.instances(first.target)[..] {
                    [def] if kind == DefinitionKind::Def => self.def(*def),
                    made => [self.declaration(first.target), self.names("It makes", made)].concat(),
                }
            }
            (_, DefinitionKind::Field) => [self.declaration(first.target), self.field_here(first)].concat(),
            (_, DefinitionKind::Defvar | DefinitionKind::Defset) => {
                let is_local = index.region_chain(index.span(first.target)).next().is_some();
                let value = index.records.global(&index.name(first.target)).filter(|_| !is_local);
                let value = value.map(|value| fenced("tablegen", &format!("= {}", one_line(&value.brief()))));
                self.declaration(first.target).into_iter().chain(value).collect()
            }
            _ => self.declaration(first.target),
        }
    }

    fn comment(&self, span: Span) -> String {
        let file = self.snapshot.sources().file_of(span);
        fenced("text", &comment_on(&file.text, (span.start - file.start) as usize))
    }

    /// As it is written, without any block.
    fn declaration(&self, target: Target) -> Vec<String> {
        let (span, kind, sources) =
            (self.index.span(target), self.index.kind(target), self.snapshot.sources());
        let file = sources.file_of(span);
        let whole = Span { start: file.start, end: file.start + file.text.len() as u32 };
        let region = self.index.region_chain(span).next().map_or(whole, |(region, _)| *region);
        let syntax = Syntax::new(Arc::new(sources.text(region).into()));
        let written = syntax.token_at((span.start - region.start) as usize).map(|name| {
            let is_item = kind == DefinitionKind::TemplateArgument || syntax.place(name).opener.is_some();
            match syntax.place(name).opener.filter(|_| is_item) {
                Some(opener) => syntax
                    .items(opener)
                    .into_iter()
                    .find(|item| item.contains(&name))
                    .map(|item| syntax.squeezed(item)),
                None => Some(Self::header(&syntax, name)),
            }
        });
        let is_member = matches!(kind, DefinitionKind::Field | DefinitionKind::TemplateArgument);
        let owner = if is_member { format!(" of {}", self.index.enclosing(span)) } else { String::new() };
        let place = format!("// {}{owner}, {}", kind_name(kind), self.snapshot.file_and_line(span));
        let comment =
            if kind == DefinitionKind::TemplateArgument { String::new() } else { self.comment(span) };
        vec![fenced("tablegen", &format!("{place}\n{}", written.flatten().unwrap_or_default())), comment]
    }

    /// With a line for each template argument, if there are many.
    fn header(syntax: &Syntax, name: usize) -> String {
        let statement = syntax.structure.statement_of(name);
        let (line, parameters) = (syntax.squeezed(syntax.header(statement)), syntax.parameters(statement));
        if !matches!(statement.keyword, Kind::Class | Kind::Multiclass) || line.len() <= 80 {
            return shortened(line);
        }
        let parameters =
            parameters.into_iter().map(|it| format!("\n  {}", shortened(it.declaration))).join(",");
        let parents = syntax.parents(statement).join(", ");
        let [parameters, parents] = [("<", parameters, ">"), ("\n  : ", parents, "")]
            .map(|(start, text, end)| if text.is_empty() { text } else { format!("{start}{text}{end}") });
        format!("{}{parameters}{parents}", syntax.squeezed(statement.first..name + 1))
    }

    fn names(&self, verb: &str, defs: &[Record]) -> Vec<String> {
        let names = defs.iter().take(MOST_NAMES).map(|def| one_line(def.name()));
        let more = (defs.len() > MOST_NAMES).then(|| format!("// and {} more", defs.len() - MOST_NAMES));
        let noun = if defs.len() == 1 { "record" } else { "records" };
        vec![format!("{verb} {} {noun}.", defs.len()), fenced("tablegen", &names.chain(more).join("\n"))]
    }

    fn settings(&self, def: Record, field: &FieldValue) -> Vec<Setting> {
        let store = self.index.records.store();
        let name = store.symbols.lookup(field.name);
        name.map(|name| story::settings(store, store.record(def.id()).history, name)).unwrap_or_default()
    }

    fn origin(&self, setting: &Setting) -> String {
        let class = setting.class.map(|class| format!("{}, ", self.index.records.store().class_name(class)));
        class.unwrap_or_default() + &self.snapshot.file_and_line(setting.span)
    }

    /// The row of a field, and its diagram if it is an encoding.
    fn field(&self, field: &FieldValue, settings: &[Setting]) -> (String, String) {
        let bits = field.value.as_bits().filter(|_| !settings.is_empty());
        let segments =
            bits.map(|bits| diagram::segments(bits, settings, self.index.provenance)).unwrap_or_default();
        let value = match &segments[..] {
            [] => one_line(&field.value.brief()),
            [only] if only.label == "?" => "?".into(),
            [only] if field.value.is_concrete() => format!("0b{}", only.label),
            _ => format!("{{ {} }}", segments.iter().map(|segment| &segment.label).join(", ")),
        };
        let origin = settings.last().map(|setting| self.origin(setting)).unwrap_or_default();
        let row = format!("{} = {}  // {origin}", field.name, shortened(value));
        if segments.iter().all(|it| it.label == "?")
            || field.name != "Inst" && (segments.len() < 2 || !segments.iter().any(|it| it.is_operand))
        {
            return (row, String::new());
        }
        let width = segments.iter().map(|segment| segment.label.len()).max().unwrap_or(0);
        let legend =
            segments.iter().take(MOST_NAMES).map(|diagram::Segment { high, low, label, setting, .. }| {
                let range = if high == low { high.to_string() } else { format!("{high}...{low}") };
                format!("{range:>9}  {label:width$}  {}", self.origin(&settings[*setting]))
            });
        let boxes =
            diagram::draw(segments.iter().map(|segment| (segment.high, segment.low, &*segment.label)));
        (row, fenced("text", &format!("{}\n{boxes}{}", field.name, legend.format("\n"))))
    }

    fn def(&self, def: Record) -> Vec<String> {
        let makers = makers(self.index, def);
        let parents = def
            .parents()
            .enumerate()
            .map(|(at, class)| format!("{} {class}", if at == 0 { " :" } else { "," }));
        let places = makers.iter().map(|span| self.snapshot.file_and_line(*span)).join(", through ");
        let heading = format!("// {places}\ndef {}{}", one_line(def.name()), parents.format(""));
        let mut paragraphs = vec![
            fenced("tablegen", &heading),
            makers.first().map(|span| self.comment(*span)).unwrap_or_default(),
        ];
        let mut rows = Vec::new();
        for field in def.fields() {
            let settings = self.settings(def, &field);
            let (row, diagram) = self.field(&field, &settings);
            paragraphs.push(diagram);
            // What a base class declares and nothing changes is the least telling.
            let is_default = settings.last().is_some_and(|last| {
                let is_far = self.snapshot.sources().file_of(last.span).text
                    != self.snapshot.sources().file_of(def.span()).text;
                settings.len() == 1 && last.bound_by.len() > 1 && last.is_declaration && is_far
            });
            rows.push((is_default, row));
        }
        rows.sort_by_key(|(is_default, _)| *is_default);
        paragraphs.push(fenced("tablegen", &rows.into_iter().map(|(_, row)| row).join("\n")));
        paragraphs
    }

    /// In the body of a `def` that makes one record, the field's final value.
    fn field_here(&self, mention: Mention) -> Vec<String> {
        let value = || {
            let start = self.snapshot.inclusions(self.path).next()?.start + mention.start as u32;
            let (_, owner) = self.index.region_chain(Span { start, end: start }).next()?;
            let [def] = self.index.instances(Target::Definition(owner.span))[..] else { return None };
            let name = self.index.symbol(self.index.definition(mention.target)?.name);
            let is_own = owner.kind == DefinitionKind::Def
                && !self.snapshot.sources().text(Span { start: start - 1, end: start }).ends_with('.');
            let field = def.fields().find(|field| field.name == name).filter(|_| is_own)?;
            let (row, diagram) = self.field(&field, &self.settings(def, &field));
            Some(vec![fenced("tablegen", &format!("{}.{row}", one_line(def.name()))), diagram])
        };
        value().unwrap_or_default()
    }
}
