//! `tdforge xref`: where a name is defined and used.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;
use td_eval::provenance::{DefinitionKind, Role, Target, field_declarations};
use td_records::Record;
use td_source::{Diagnostic, File, Result, Span};

use crate::Index;
use crate::entities::{holds, kind_name, role_name};
use crate::place::Place;

#[derive(Serialize)]
pub struct Answer {
    pub entities: Vec<Entity>,
}

#[derive(Serialize)]
pub struct Entity {
    pub name: String,
    pub kind: &'static str,
    pub uses: Vec<Use>,
    pub derived_classes: Vec<String>,
    pub instances: Vec<String>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Use {
    #[serde(flatten)]
    pub place: Place,
    pub kind: &'static str,
    pub enclosing: String,
}

#[derive(Serialize)]
pub struct Unreferenced {
    pub unreferenced: Vec<Unused>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unused {
    #[serde(flatten)]
    pub place: Place,
    pub name: String,
    pub kind: &'static str,
    pub enclosing: String,
}

impl Index<'_> {
    fn entity(&self, target: Target, only_definitions: bool) -> Entity {
        let uses =
            self.uses(target).into_iter().filter(|(_, role)| !only_definitions || *role == Role::Definition);
        let row = |(span, role)| Use {
            place: Place::of(self.records.sources(), span),
            kind: role_name(role),
            enclosing: self.enclosing(span),
        };
        let mut entity = Entity {
            name: self.name(target),
            kind: kind_name(self.kind(target)),
            uses: uses.map(row).sorted().dedup().collect(),
            derived_classes: Vec::new(),
            instances: Vec::new(),
        };
        if !only_definitions {
            entity.derived_classes = self
                .derived_classes(target)
                .iter()
                .map(|&class| self.records.store().class_name(class).into())
                .collect();
            entity.instances = self.instances(target).iter().map(|def| crate::one_line(def.name())).collect();
        }
        entity
    }

    /// What `Owner.member` means, or the error that says why it means nothing.
    fn members(&self, owner: &str, member: &str) -> Result<Vec<Target>> {
        let (records, store) = (self.records, self.records.store());
        let class = records.class(owner).map(|class| store.class(class.id()));
        let def = records.def(owner).map(|def| store.record(def.id()));
        let owners: Vec<_> = class
            .map(|its| (its.history, its.layout))
            .into_iter()
            .chain(def.map(|its| (its.history, its.layout)))
            .collect();
        let prefix = format!("{owner}.");
        let arguments: Vec<_> = (self.provenance.definitions.iter())
            .filter(|its| {
                its.kind == DefinitionKind::TemplateArgument
                    && self.name(Target::Definition(its.span)).starts_with(&prefix)
            })
            .collect();
        if owners.is_empty() && arguments.is_empty() {
            return Err(self.unknown_name(owner));
        }
        let field = store.symbols.lookup(member);
        let fields = owners
            .iter()
            .flat_map(|(history, _)| field.map(|field| field_declarations(store, *history, field)))
            .flatten();
        let spans = fields.chain(arguments.iter().filter(|its| Some(its.name) == field).map(|its| its.span));
        let targets: Vec<Target> = spans.unique().map(Target::Definition).collect();
        if targets.is_empty() {
            let fields =
                owners.iter().flat_map(|(_, layout)| store.layouts.fields(*layout)).map(|field| field.name);
            let known = fields.chain(arguments.iter().map(|its| its.name)).map(|name| self.symbol(name));
            return Err(crate::unknown(
                format!("`{owner}` has no field or template argument `{member}`"),
                member,
                known,
            ));
        }
        Ok(targets)
    }

    fn unknown_name(&self, name: &str) -> td_source::Error {
        let written = self.provenance.definitions.iter().map(|definition| self.symbol(definition.name));
        crate::unknown(
            format!("nothing is named `{name}`"),
            name,
            written.chain(self.records.unsorted_defs().map(Record::name)),
        )
    }

    /// Everything with this name. Fields, template arguments and iterators count if nothing else has it.
    pub fn xref(&self, name: &str) -> Result<Answer> {
        use DefinitionKind::{Defm, Field, Iterator, TemplateArgument};
        let is_named = |its: &&td_eval::provenance::Definition| match its.kind {
            Defm => self.records.sources().text(its.span) == name && self.records.def(name).is_none(),
            _ => !name.is_empty() && self.symbol(its.name) == name,
        };
        let (minor, major): (Vec<_>, Vec<_>) = (self.provenance.definitions.iter().filter(is_named))
            .partition(|its| matches!(its.kind, Field | TemplateArgument | Iterator));
        let def = self.records.def(name).map(|def| Target::Record(def.id()));
        let definitions = if major.is_empty() && def.is_none() { minor } else { major };
        let mut targets: Vec<Target> =
            def.into_iter().chain(definitions.into_iter().map(|its| self.target_of(its))).unique().collect();
        if targets.is_empty() {
            let (owner, member) = name.rsplit_once('.').ok_or_else(|| self.unknown_name(name))?;
            targets = self.members(owner, member)?;
        }
        Ok(Answer { entities: targets.into_iter().map(|target| self.entity(target, false)).collect() })
    }

    /// The definitions that the name at a place reaches; or, for a definition, everything about it.
    pub fn xref_at(&self, is_the_file: impl Fn(&File) -> bool, line: usize, column: usize) -> Result<Answer> {
        let point = |file: &File| {
            let start = *file.line_starts().get(line.checked_sub(1)?)?;
            let offset =
                file.start + start + file.line(line).char_indices().nth(column.checked_sub(1)?)?.0 as u32;
            Some(Span { start: offset, end: offset })
        };
        let points: Vec<Span> = self
            .records
            .sources()
            .files()
            .iter()
            .filter(|file| is_the_file(file))
            .filter_map(point)
            .collect();
        let references = self.provenance.references.iter().map(|its| (its.span, false, its.target));
        let definitions = self.provenance.definitions.iter().map(|its| (its.span, true, self.target_of(its)));
        let around = references
            .chain(definitions)
            .filter(|(span, ..)| points.iter().any(|point| holds(*span, *point)));
        let innermost =
            around.min_set_by_key(|(span, is_definition, _)| (span.end - span.start, *is_definition));
        let Some(&(_, is_definition, first)) = innermost.first() else {
            return Err(Diagnostic::error(
                points.first().copied(),
                format!("there is no name at line {line}, column {column}"),
            )
            .into());
        };
        let mut targets: Vec<Target> = innermost.into_iter().map(|(.., target)| target).unique().collect();
        if is_definition && self.kind(first) == DefinitionKind::Def {
            targets = targets
                .into_iter()
                .flat_map(|target| self.instances(target))
                .map(|def| Target::Record(def.id()))
                .collect();
        }
        let mut entities: Vec<Entity> =
            targets.into_iter().map(|target| self.entity(target, !is_definition)).collect();
        entities
            .sort_by(|a, b| td_records::compare_numeric(&a.name, &b.name).then_with(|| a.uses.cmp(&b.uses)));
        Ok(Answer { entities })
    }

    /// What nothing uses, in the files that are `wanted`.
    pub fn unreferenced(&self, wanted: impl Fn(&File) -> bool) -> Unreferenced {
        let sources = self.records.sources();
        let wanted: Vec<bool> = sources.files().iter().map(wanted).collect();
        let targets = self.provenance.definitions.iter().map(|its| self.target_of(its)).unique();
        let unused = targets
            .filter(|&target| wanted[sources.file_index(self.span(target))] && self.is_unreferenced(target));
        let row = |target| Unused {
            place: Place::of(sources, self.span(target)),
            name: self.name(target),
            kind: kind_name(self.kind(target)),
            enclosing: self.enclosing(self.span(target)),
        };
        Unreferenced { unreferenced: unused.map(row).sorted().dedup().collect() }
    }
}

/// Rows under the name of their file: the line number, two columns, and the source line.
fn listing(f: &mut fmt::Formatter, rows: &[(&Place, &str, &str)]) -> fmt::Result {
    const WIDEST: usize = 44;
    for group in rows.chunk_by(|a, b| a.0.file == b.0.file) {
        writeln!(f, "{}", crate::one_line(&group[0].0.file))?;
        let first = group.iter().map(|row| row.1.len()).max().unwrap_or(0);
        let second = group.iter().map(|row| row.2.len()).max().unwrap_or(0).min(WIDEST);
        for (place, kind, context) in group {
            writeln!(f, "{:>7}  {kind:first$}  {context:second$}  | {}", place.line, place.source)?;
        }
    }
    Ok(())
}

fn names(f: &mut fmt::Formatter, title: &str, names: &[String]) -> fmt::Result {
    const SHOWN: usize = 60;
    const PER_LINE: usize = 6;
    if names.is_empty() {
        return Ok(());
    }
    writeln!(f, "{title} ({}):", names.len())?;
    names[..names.len().min(SHOWN)]
        .chunks(PER_LINE)
        .try_for_each(|line| writeln!(f, "  {}", line.join(" ")))?;
    if names.len() > SHOWN {
        writeln!(f, "  and {} more, which --json lists", names.len() - SHOWN)?;
    }
    Ok(())
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, entity) in self.entities.iter().enumerate() {
            writeln!(f, "{}{} {}", if index == 0 { "" } else { "\n" }, entity.kind, entity.name)?;
            listing(f, &entity.uses.iter().map(|row| (&row.place, row.kind, &*row.enclosing)).collect_vec())?;
            names(f, "derived classes", &entity.derived_classes)?;
            names(f, "instances", &entity.instances)?;
        }
        Ok(())
    }
}

impl fmt::Display for Unreferenced {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        listing(f, &self.unreferenced.iter().map(|row| (&row.place, row.kind, &*row.name)).collect_vec())
    }
}
