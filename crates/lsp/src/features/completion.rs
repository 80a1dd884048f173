//! Completion. The tokens before the cursor say what can stand there, and the snapshot has the names.

use std::borrow::Cow;

use driver::files::from_os;
use itertools::Itertools;
use serde_json::{Value, json};
use td_eval::provenance::DefinitionKind;
use td_fmt::structure::{Owner, Role, Statement};
use td_records::{Class, FieldValue, Records};
use td_syntax::{KEYWORDS, Kind, PieceKind};

use super::calls::{Template, callee, current_parameter, is_call, up_to};
use super::outline::{defines, misfit};
use super::{Answer, Query, operators};
use crate::syntax::Syntax;

/// The client asks again as the word grows.
const MOST: usize = 500;

/// The protocol's `CompletionItemKind`.
#[derive(Clone, Copy)]
enum Sort {
    Operator = 3,
    Field = 5,
    Variable = 6,
    Class = 7,
    Multiclass = 8,
    Keyword = 14,
    File = 17,
    Folder = 19,
    Def = 22,
}

/// How likely a name is to be meant, whatever was typed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Local,
    Fitting,
    Other,
}

struct Candidate<'a> {
    name: Cow<'a, str>,
    sort: Sort,
    detail: Cow<'a, str>,
    key: (bool, Rank, u8),
}

struct Completer<'a> {
    query: &'a Query<'a>,
    /// Of the text before the word, and a name in its place.
    syntax: &'a Syntax,
    /// That name's token.
    here: usize,
    typed: &'a str,
    found: Vec<Candidate<'a>>,
}

pub fn complete(query: &Query) -> Answer {
    let (text, offset) = (query.text().as_str(), query.offset()?);
    let pieces = &query.syntax().pieces;
    let at = pieces.partition_point(|piece| (piece.end as usize) < offset);
    let around = pieces.get(at).filter(|piece| (piece.start as usize) < offset);
    let begun = around.map_or("", |piece| &text[piece.start as usize..offset]);
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let is_in_string = begun.starts_with('"') && (begun.len() == 1 || !begun.ends_with('"'));
    let is_in_prose = match around.map(|piece| piece.kind) {
        Some(PieceKind::Comment) => !begun.ends_with("*/"),
        Some(PieceKind::Token(Kind::CodeText)) => !begun.ends_with("}]"),
        Some(PieceKind::Directive | PieceKind::Token(Kind::DagName | Kind::Number | Kind::Binary)) => true,
        _ => begun == "$",
    };
    let is_token = is_in_string || begun.starts_with('!') || begun.starts_with(is_word);
    let start = if is_token { offset - begun.len() } else { offset };
    let syntax = &up_to(query, start);
    let Some(here) = syntax.tokens.len().checked_sub(1).filter(|_| !is_in_prose) else {
        return Ok(list(Vec::new(), false));
    };
    let mut completer = Completer { query, syntax, here, typed: &text[start..offset], found: Vec::new() };
    if is_in_string {
        let folder = &begun[1..begun.rfind('/').map_or(1, |slash| slash + 1)];
        completer.typed = &begun[1 + folder.len()..];
        if syntax.before(here) == Kind::Include {
            completer.files(folder);
        }
    } else if begun.starts_with('!') {
        for (signature, _) in operators::OPERATORS {
            completer.add(operators::name(signature), Sort::Operator, Rank::Other, || *signature);
        }
    } else {
        completer.names();
    }
    let Completer { typed, mut found, .. } = completer;
    found.sort_by(|a, b| a.key.cmp(&b.key).then_with(|| a.name.cmp(&b.name)));
    let best = found.iter().unique_by(|candidate| &candidate.name).take(MOST + 1).collect_vec();
    let range = query.text().range(offset - typed.len()..offset);
    let item = |(number, Candidate { name, sort, detail, .. }): (usize, &&Candidate)| {
        let edit = json!({ "range": range, "newText": name });
        json!({ "label": name, "kind": *sort as u8, "detail": detail, "sortText": format!("{number:03}"), "textEdit": edit })
    };
    Ok(list(best.iter().take(MOST).enumerate().map(item).collect(), best.len() > MOST))
}

fn list(items: Vec<Value>, is_incomplete: bool) -> Value {
    json!({ "isIncomplete": is_incomplete, "items": items })
}

fn is_identifier(name: &str) -> bool {
    name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
        && !name.bytes().all(|byte| byte.is_ascii_digit())
}

impl<'a> Completer<'a> {
    fn add<T: Into<Cow<'a, str>>>(
        &mut self,
        name: impl Into<Cow<'a, str>>,
        sort: Sort,
        rank: Rank,
        detail: impl FnOnce() -> T,
    ) {
        const STARTS_ALIKE: u8 = 2;
        let name = name.into();
        if let Some(misfit) = misfit(&name, self.typed) {
            self.found.push(Candidate {
                name,
                sort,
                detail: detail().into(),
                key: (misfit > STARTS_ALIKE, rank, misfit),
            });
        }
    }

    fn records(&self) -> Option<&'a Records> {
        self.query.snapshot.map(|snapshot| snapshot.records())
    }

    fn files(&mut self, inner: &str) {
        let folders = self.query.setup.folders().filter_map(|folder| folder.join(inner).read_dir().ok());
        for entry in folders.flatten().flatten() {
            let name = from_os(&entry.file_name());
            if name.ends_with(".td") {
                self.add(name, Sort::File, Rank::Fitting, || "");
            } else if !name.starts_with('.') && entry.path().is_dir() {
                self.add(name + "/", Sort::Folder, Rank::Other, || "");
            }
        }
    }

    fn names(&mut self) {
        let (syntax, here) = (self.syntax, self.here);
        let (place, statement, before) =
            (syntax.place(here), syntax.structure.statement_of(here), syntax.before(here));
        let owner = statement.owner.statement().map(|owner| &syntax.structure.statements[owner]);
        let record = owner.filter(|it| {
            matches!(it.keyword, Kind::Class | Kind::Def) && matches!(statement.owner, Owner::Block(_))
        });
        let is_in_parameters = matches!(statement.keyword, Kind::Class | Kind::Multiclass)
            && place.opener == Some(statement.first + 2);
        let is_type = place.opener.is_some_and(|it| {
            syntax.kind(it) == Kind::Less
                && matches!(syntax.before(it), Kind::List | Kind::Operator | Kind::CloseBracket)
        });
        let starts_item = place.item == here && before != Kind::Equals;
        match before {
            Kind::Dot => self.members(),
            _ if place.role == Role::StartsStatement && record.is_none() => {
                self.keywords(|kind| kind.starts_statement() || matches!(kind, Kind::Include | Kind::Else));
            }
            _ if place.role == Role::StartsStatement => {
                self.keywords(|kind| kind.starts_statement() && !kind.starts_only_statement());
                self.types();
            }
            Kind::Field | Kind::Defset => self.types(),
            _ if is_type
                || is_in_parameters && starts_item
                || statement.keyword == Kind::Deftype && before == Kind::Equals =>
            {
                self.types()
            }
            _ if statement.keyword == Kind::Let
                && place.depth == 0
                && (starts_item || matches!(syntax.word(here - 1), "append" | "prepend")) =>
            {
                match record {
                    Some(record) => self.fields_of(record, Rank::Fitting),
                    None => self.fields_for_outer_let(),
                }
            }
            Kind::Colon | Kind::Comma if place.depth == 0 && statement.colon.is_some() => {
                let takes_multiclass = matches!(statement.keyword, Kind::Defm | Kind::Multiclass);
                if takes_multiclass {
                    self.templates(true, Rank::Fitting);
                }
                if !takes_multiclass || statement.keyword == Kind::Defm && before == Kind::Comma {
                    self.templates(false, Rank::Other);
                }
            }
            // A new name.
            _ if syntax.name(statement).contains(&here) && before != Kind::Paste
                || is_in_parameters && place.item != here && before != Kind::Paste => {}
            Kind::Less if matches!(syntax.before(here - 1), Kind::Class | Kind::Multiclass | Kind::Bits) => {}
            _ => self.values(statement, record),
        }
    }

    fn keywords(&mut self, wanted: impl Fn(Kind) -> bool) {
        for (_, word) in KEYWORDS.iter().filter(|(kind, _)| wanted(*kind)) {
            self.add(*word, Sort::Keyword, Rank::Fitting, || "");
        }
    }

    fn types(&mut self) {
        self.keywords(Kind::starts_declaration);
        self.templates(false, Rank::Other);
        self.own(DefinitionKind::Deftype, Sort::Class, Rank::Other);
    }

    /// What the document defines before the cursor, of which the snapshot may not know yet.
    fn own(&mut self, kind: DefinitionKind, sort: Sort, rank: Rank) {
        let (syntax, current) = (self.syntax, self.syntax.structure.statement_of(self.here).first);
        for statement in
            syntax.statements().iter().filter(|it| defines(it) == Some(kind) && it.first != current)
        {
            let name = syntax.name(statement);
            let is_global = syntax
                .enclosing(statement.first)
                .skip(1)
                .all(|outer| matches!(outer.keyword, Kind::Let | Kind::Defset));
            if is_global && name.len() == 1 && syntax.kind(name.start) == Kind::Name {
                self.add(syntax.word(name.start), sort, rank, || syntax.parents(statement).join(", "));
            }
        }
    }

    fn templates(&mut self, is_multiclass: bool, rank: Rank) {
        if let Some(snapshot) = self.query.snapshot {
            let store = snapshot.records().store();
            for &name in snapshot.multiclasses().keys().filter(|_| is_multiclass) {
                self.add(store.symbols.get(name), Sort::Multiclass, rank, || "multiclass");
            }
            for class in store.classes.iter().filter(|_| !is_multiclass) {
                let parameters = || class.parameters.iter().map(|it| store.symbols.get(it.name)).join(", ");
                self.add(store.symbols.get(class.name), Sort::Class, rank, || format!("<{}>", parameters()));
            }
        }
        if is_multiclass {
            self.own(DefinitionKind::Multiclass, Sort::Multiclass, rank);
        } else {
            self.own(DefinitionKind::Class, Sort::Class, rank);
        }
    }

    fn fields(&mut self, fields: impl Iterator<Item = FieldValue<'a>>, rank: Rank) {
        fields.for_each(|field| self.add(field.name, Sort::Field, rank, || field.ty.to_string()));
    }

    fn class(&self, name: &str) -> Option<Class<'a>> {
        self.records()?.class(name)
    }

    /// Its parents, and the ancestors of those that the snapshot does not have yet.
    fn lineage(&self, syntax: &Syntax, record: &Statement) -> Vec<String> {
        const MOST: usize = 64;
        let (mut names, mut next) = (syntax.parents(record).map(String::from).collect_vec(), 0);
        while let Some(name) = names.get(next).filter(|_| next < MOST) {
            let unknown = self.class(name).is_none().then(|| Template::find(self.query, name, false));
            names.extend(unknown.flatten().into_iter().flat_map(|template| template.parents));
            next += 1;
        }
        names
    }

    fn parents_of(&self, syntax: &Syntax, record: &Statement) -> Vec<Class<'a>> {
        self.lineage(syntax, record).iter().filter_map(|name| self.class(name)).collect()
    }

    /// The document has the record's own, and the newest of its parents'.
    fn fields_of(&mut self, record: &'a Statement, rank: Rank) {
        let (syntax, lineage) = (self.syntax, self.lineage(self.syntax, record));
        self.fields(self.parents_of(syntax, record).into_iter().flat_map(Class::fields), rank);
        let has_it = |owner: &Statement| {
            owner.first == record.first
                || owner.keyword == Kind::Class
                    && lineage.iter().any(|name| name == syntax.word(owner.first + 1))
        };
        for field in syntax.statements().iter().filter(|it| defines(it) == Some(DefinitionKind::Field)) {
            if field.last < self.here && syntax.enclosing(field.first).nth(1).is_some_and(has_it) {
                for name in syntax.name(field) {
                    self.add(syntax.word(name), Sort::Field, rank, || syntax.squeezed(field.first..name));
                }
            }
        }
    }

    fn all_fields(&mut self) {
        let classes = self.records().into_iter().flat_map(Records::classes);
        let layout =
            |class: &Class| self.query.snapshot.map(|it| it.records().store().class(class.id()).layout);
        let classes = classes.unique_by(layout).collect_vec();
        self.fields(classes.into_iter().flat_map(Class::fields).unique_by(|field| field.name), Rank::Other);
    }

    /// The next def is likely to be one that it is for.
    fn fields_for_outer_let(&mut self) {
        let (whole, offset) = (self.query.syntax(), self.syntax.tokens[self.here].start);
        let is_next = |it: &&Statement| {
            matches!(it.keyword, Kind::Def | Kind::Class) && whole.tokens[it.first].start >= offset
        };
        let next = whole.statements().iter().find(is_next).map(|next| self.parents_of(whole, next));
        self.fields(next.into_iter().flatten().flat_map(Class::fields), Rank::Fitting);
        self.all_fields();
    }

    /// After a `.`.
    fn members(&mut self) {
        let (syntax, base) = (self.syntax, self.here.saturating_sub(2));
        let name = syntax.word(base);
        let parameter =
            syntax.enclosing(self.here).flat_map(|it| syntax.parameters(it)).find(|it| it.name == name);
        let record = syntax.enclosing(self.here).find(|it| matches!(it.keyword, Kind::Class | Kind::Def));
        let parents = record.map(|record| self.parents_of(syntax, record)).unwrap_or_default();
        // `Class<...>` or `!cast<Class>(...)`.
        let made =
            syntax.place(base).opener.filter(|_| syntax.place(base).role == Role::Closes).map(|opener| {
                syntax.word(if syntax.kind(opener) == Kind::Less {
                    opener - 1
                } else {
                    opener.saturating_sub(2)
                })
            });
        let class = parameter.and_then(|it| self.class(&it.class?)).or_else(|| self.class(made?));
        let value = || self.records()?.global(name)?.as_def().filter(|_| syntax.before(base) != Kind::Dot);
        match (class.or_else(|| self.class_of_field(&parents, name)), value()) {
            (Some(class), _) => self.fields(class.fields(), Rank::Fitting),
            (_, Some(def)) => self.fields(def.fields(), Rank::Fitting),
            _ => self.all_fields(),
        }
    }

    /// The class that a field's type names, in lists or not.
    fn class_of_field(&self, owners: &[Class<'a>], name: &str) -> Option<Class<'a>> {
        let field = owners.iter().flat_map(|class| class.fields()).find(|field| field.name == name)?;
        let (store, ty) =
            (self.records()?.store(), std::iter::successors(Some(field.ty), |ty| ty.element()).last()?);
        self.class(store.class_name(*store.types.classes(ty.id())?.first()?))
    }

    fn values(&mut self, statement: &'a Statement, record: Option<&'a Statement>) {
        let (syntax, here) = (self.syntax, self.here);
        self.locals();
        let opener = syntax.openers(here).find(|&opener| syntax.kind(opener) != Kind::OpenBracket);
        let mut expected = None;
        if let Some(opener) = opener.filter(|&opener| is_call(syntax, opener)) {
            let parameters = callee(self.query, syntax, opener).map(|it| it.parameters).unwrap_or_default();
            let current = current_parameter(syntax, opener, &parameters);
            expected = parameters.get(current).and_then(|it| self.class(it.class.as_ref()?));
            if syntax.place(here).opener == Some(opener)
                && matches!(syntax.before(here), Kind::Less | Kind::Comma)
            {
                for parameter in parameters.into_iter().skip(current) {
                    self.add(parameter.name, Sort::Variable, Rank::Fitting, || parameter.declaration);
                }
            }
        } else if let Some(record) = record.filter(|_| opener.is_none()) {
            let field =
                || self.class_of_field(&self.parents_of(syntax, record), syntax.word(statement.first + 1));
            expected = if statement.keyword == Kind::Let {
                field()
            } else {
                syntax.class_in(statement.first..here).and_then(|it| self.class(it))
            };
        }
        if let Some(record) = record {
            self.fields_of(record, if expected.is_some() { Rank::Other } else { Rank::Fitting });
        }
        if let Some(records) = self.records() {
            for def in records.unsorted_defs().filter(|def| !def.is_anonymous() && is_identifier(def.name()))
            {
                let rank = if def.is(expected) { Rank::Fitting } else { Rank::Other };
                self.add(def.name(), Sort::Def, rank, || def.parents().next().map_or("", Class::name));
            }
            records.globals().for_each(|(name, _)| self.add(name, Sort::Variable, Rank::Other, || ""));
        }
        self.own(DefinitionKind::Def, Sort::Def, Rank::Other);
        self.templates(false, Rank::Other);
        ["true", "false"].into_iter().for_each(|word| self.add(word, Sort::Keyword, Rank::Other, || ""));
    }

    /// Template arguments, iterators and `defvar`s.
    fn locals(&mut self) {
        let (syntax, here) = (self.syntax, self.here);
        for outer in syntax.enclosing(here) {
            for parameter in syntax
                .parameters(outer)
                .into_iter()
                .filter(|_| outer.colon.is_some() || outer.opener.is_some())
            {
                self.add(parameter.name, Sort::Variable, Rank::Local, || parameter.declaration);
            }
            if matches!(outer.keyword, Kind::Class | Kind::Multiclass) {
                self.add("NAME", Sort::Variable, Rank::Local, || "string");
            }
            let is_before = |it: &&Statement| {
                it.keyword == Kind::Defvar && it.owner == outer.owner && it.first < outer.first
            };
            let iterator =
                Some(outer).filter(|it| it.keyword == Kind::Foreach && !syntax.header(it).contains(&here));
            for variable in syntax.statements().iter().filter(is_before).chain(iterator) {
                self.add(syntax.word(variable.first + 1), Sort::Variable, Rank::Local, || {
                    syntax.squeezed(syntax.header(variable))
                });
            }
        }
        for opener in syntax.openers(here) {
            let variables: &[usize] = match syntax.word(opener.wrapping_sub(1)) {
                "!foreach" | "!filter" | "!sort" => &[0],
                "!foldl" => &[2, 3],
                _ => continue,
            };
            let items = syntax.items(opener);
            for item in variables
                .iter()
                .filter_map(|&at| items.get(at))
                .filter(|item| item.len() == 1 && item.end <= here)
            {
                self.add(syntax.word(item.start), Sort::Variable, Rank::Local, || "");
            }
        }
    }
}
