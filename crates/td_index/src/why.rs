//! `tdforge why`: how a record came to be, and how a field got its value.

use std::fmt;

use serde::Serialize;
use td_eval::LetMode;
use td_eval::provenance::{Binding, DefinitionKind, Detail, Provenance};
use td_eval::story::{self, mentions};
use td_records::store::{Op, StepId, ValueId};
use td_records::{Record, Records};
use td_source::{Result, Span};

use crate::place::{Place, squeezed};
use crate::{chain, diagram, one_line};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Answer {
    Record(RecordStory),
    Field(FieldStory),
}

#[derive(Serialize)]
pub struct RecordStory {
    pub record: String,
    /// Outermost first.
    pub chain: Vec<Link>,
    pub name_parts: Vec<NamePart>,
    pub parents: Vec<String>,
}

#[derive(Serialize)]
pub struct Link {
    /// `defm`, `multiclass`, `foreach`, `def`, or `value` for a class used as a value.
    pub kind: &'static str,
    /// The multiclass that it expands.
    pub multiclass: Option<String>,
    #[serde(flatten)]
    pub place: Place,
    pub arguments: Vec<Argument>,
}

#[derive(Serialize)]
pub struct NamePart {
    pub text: String,
    /// The variable that it came through last.
    pub through: Option<String>,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize)]
pub struct Argument {
    pub name: String,
    pub value: String,
    pub is_default: bool,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Serialize)]
pub struct FieldStory {
    pub record: String,
    pub field: String,
    pub r#type: String,
    pub value: String,
    pub steps: Vec<FieldSetting>,
    /// Most significant first; empty unless it is a `bits` field.
    pub bits: Vec<BitRange>,
}

#[derive(Serialize)]
pub struct FieldSetting {
    /// `declaration`, `let`, `let append` or `let prepend`.
    pub kind: &'static str,
    pub class: Option<String>,
    #[serde(flatten)]
    pub place: Place,
    /// The value as it is written.
    pub expression: Option<String>,
    /// The template arguments and iterators that it uses, innermost first.
    pub arguments: Vec<Argument>,
    /// What a `let append` or `let prepend` adds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<String>,
    /// The whole field's value after this step.
    pub value: String,
    /// Whether any of what it set is in the final value.
    pub won: bool,
    /// If a later setting overrides only some of its bits: the high and low end of each range that is left.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surviving_bits: Option<Vec<[usize; 2]>>,
}

#[derive(Serialize)]
pub struct BitRange {
    pub high: usize,
    pub low: usize,
    pub holds: String,
    pub is_operand: bool,
    #[serde(flatten)]
    pub place: Place,
}

struct Teller<'a> {
    records: &'a Records,
    provenance: &'a Provenance,
}

/// The defs that `RECORD[.FIELD]` may mean. Their fields must be replayed for [`why`].
pub fn may_mean(subject: &str, def: &str) -> bool {
    subject == def || subject.rsplit_once('.').is_some_and(|(record, _)| record == def)
}

pub fn why(records: &Records, provenance: &Provenance, subject: &str) -> Result<Answer> {
    let teller = Teller { records, provenance };
    match subject.rsplit_once('.').filter(|_| records.def(subject).is_none()) {
        None => crate::def_named(records, subject).map(|def| Answer::Record(teller.record(def))),
        Some((record, field)) => teller.field(crate::def_named(records, record)?, field).map(Answer::Field),
    }
}

impl<'a> Teller<'a> {
    fn place(&self, span: Span) -> Place {
        Place::of(self.records.sources(), span)
    }

    fn show(&self, value: ValueId) -> String {
        one_line(&self.records.value(value).to_string())
    }

    fn bindings(&self, step: StepId) -> &'a [Binding] {
        chain::bindings(self.provenance, step)
    }

    fn argument(&self, binding: &Binding) -> Argument {
        let (name, value) =
            (self.records.store().symbols.get(binding.name).into(), self.records.value(binding.value));
        Argument {
            name,
            value: one_line(&value.brief()),
            is_default: binding.is_default,
            place: self.place(binding.span),
        }
    }

    fn record(&self, def: Record) -> RecordStory {
        let store = self.records.store();
        let steps = store.history.in_order(store.record(def.id()).history);
        let written_name = match self.provenance.details.get(&steps[0].0) {
            Some(Detail::Name(name)) => Some(*name),
            _ => None,
        };
        let is_in_defm = |span| {
            let mut regions = self.provenance.regions.iter();
            regions.any(|(region, its)| {
                its.kind == DefinitionKind::Defm && crate::entities::holds(*region, span)
            })
        };
        let makers = chain::makers(def, self.provenance, is_in_defm);
        let outer_steps: Vec<StepId> = makers.iter().rev().map(|maker| maker.step).collect();
        let link = |maker: &chain::Maker| Link {
            kind: maker.kind,
            multiclass: maker.multiclass.map(Into::into),
            place: self.place(maker.span),
            arguments: maker.arguments().map(|its| self.argument(its)).collect(),
        };
        let chain = makers.iter().map(link).collect();
        let mut name_parts = Vec::new();
        let name = written_name
            .filter(|_| !def.is_anonymous())
            .unwrap_or(ValueId::string(store.record(def.id()).name));
        self.name_parts(name, def.span(), None, &outer_steps, &mut name_parts);
        let parents = def.parents().map(|class| class.to_string()).collect();
        RecordStory { record: one_line(def.name()), chain, name_parts, parents }
    }

    /// Takes apart a name that was written at `span`, following its variables through `steps`.
    fn name_parts(
        &self,
        name: ValueId,
        span: Span,
        through: Option<&str>,
        steps: &[StepId],
        out: &mut Vec<NamePart>,
    ) {
        let store = self.records.store();
        let pasted = store
            .nodes
            .words_if(name, Op::StrConcat)
            .or(store.nodes.words_if(name, Op::Cast).map(|words| &words[..1]));
        let variable = name.as_var().map(|var| store.nodes.var(var).name);
        let bound = steps.iter().enumerate().find_map(|(at, step)| {
            self.bindings(*step)
                .iter()
                .find(|binding| Some(binding.name) == variable)
                .map(|binding| (at, binding))
        });
        if let Some(parts) = pasted {
            parts.iter().for_each(|&part| self.name_parts(part, span, through, steps, out));
        } else if let Some((at, binding)) = bound {
            let outer = &steps[at + usize::from(!binding.is_default)..];
            self.name_parts(binding.value, binding.span, Some(store.symbols.get(binding.name)), outer, out);
        } else if store.text(name) != Some("") {
            let text = one_line(&self.records.value(name).unquoted());
            out.push(NamePart { text, through: through.map(Into::into), place: self.place(span) });
        }
    }

    /// The variables that `value` needs, and those that their values need in turn.
    fn arguments_behind(&self, value: ValueId, steps: &[StepId]) -> Vec<Argument> {
        let (mut values, mut arguments) = (vec![value], Vec::new());
        for &step in steps {
            let first = arguments.len();
            // Backwards, since a default may use the arguments before it.
            for binding in self.bindings(step).iter().rev() {
                if values.iter().any(|&value| mentions(&self.records.store().nodes, value, binding.name)) {
                    values.push(binding.value);
                    arguments.insert(first, self.argument(binding));
                }
            }
        }
        arguments
    }

    fn field(&self, def: Record, name: &str) -> Result<FieldStory> {
        let store = self.records.store();
        let Some((field, symbol)) =
            def.fields().find(|field| field.name == name).zip(store.symbols.lookup(name))
        else {
            return Err(crate::unknown(
                format!("`{def}` has no field `{name}`"),
                name,
                def.fields().map(|field| field.name),
            ));
        };
        let settings = story::settings(store, store.record(def.id()).history, symbol);
        let segments = field
            .value
            .as_bits()
            .map_or(Vec::new(), |bits| diagram::segments(bits, &settings, self.provenance));
        let values = self.provenance.replays.get(&(def.id(), symbol)).map_or(&[][..], Vec::as_slice);
        let last_replacement = story::last_replacement(&settings, self.provenance);
        let step = |(index, (setting, replayed)): (usize, (&story::Setting, &story::Replayed))| {
            let assignment = match self.provenance.details.get(&setting.step) {
                Some(&Detail::Assignment { value, text, .. }) => Some((value, text)),
                _ => None,
            };
            FieldSetting {
                kind: match setting.mode(self.provenance) {
                    _ if setting.is_declaration => "declaration",
                    LetMode::Replace => "let",
                    LetMode::Append => "let append",
                    LetMode::Prepend => "let prepend",
                },
                class: setting.class.map(|class| store.class_name(class).into()),
                place: self.place(setting.span),
                expression: assignment.map(|(_, text)| squeezed(self.records.sources(), text)),
                arguments: assignment
                    .map_or(Vec::new(), |(value, _)| self.arguments_behind(value, &setting.bound_by)),
                part: replayed.part.map(|part| self.show(part)),
                value: self.show(replayed.value),
                won: index >= last_replacement || segments.iter().any(|segment| segment.setting == index),
                surviving_bits: diagram::surviving(&segments, &settings, index, self.provenance),
            }
        };
        let steps = settings.iter().zip(values).enumerate().map(step).collect();
        let range = |segment: diagram::Segment| {
            let diagram::Segment { high, low, label, is_operand, setting } = segment;
            BitRange { high, low, holds: label, is_operand, place: self.place(settings[setting].span) }
        };
        Ok(FieldStory {
            record: one_line(def.name()),
            field: name.into(),
            r#type: field.ty.to_string(),
            value: self.show(field.value.id()),
            steps,
            bits: segments.into_iter().map(range).collect(),
        })
    }
}

fn bit_range(high: usize, low: usize) -> String {
    if high == low { high.to_string() } else { format!("{high}...{low}") }
}

fn write_arguments(f: &mut fmt::Formatter, arguments: &[Argument]) -> fmt::Result {
    arguments.iter().try_for_each(|Argument { name, value, is_default, place }| {
        writeln!(
            f,
            "    with {name} = {value}  ({} {place})",
            if *is_default { "the default at" } else { "from" }
        )
    })
}

impl fmt::Display for RecordStory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parents =
            if self.parents.is_empty() { String::new() } else { format!(" : {}", self.parents.join(", ")) };
        writeln!(f, "def {}{parents}\n", self.record)?;
        for link in &self.chain {
            let what = chain::phrase(link.kind, link.multiclass.as_deref());
            writeln!(f, "{}: {what}\n    | {}", link.place, link.place.source)?;
            write_arguments(f, &link.arguments)?;
        }
        writeln!(f, "\nIts name:")?;
        let width = self.name_parts.iter().map(|part| part.text.len()).max().unwrap_or(0);
        self.name_parts.iter().try_for_each(|NamePart { text, through, place }| {
            writeln!(
                f,
                "    {text:width$}  {place}{}",
                through.as_ref().map_or(String::new(), |name| format!(", as {name}"))
            )
        })
    }
}

impl fmt::Display for FieldStory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{} {}.{} = {}\n", self.r#type, self.record, self.field, self.value)?;
        for step in &self.steps {
            let class = step.class.as_ref().map_or(String::new(), |class| format!(" in class {class}"));
            let verdict = match (step.won, &step.surviving_bits) {
                (false, _) => "overridden".into(),
                (_, Some(ranges)) => {
                    let named = itertools::join(ranges.iter().map(|&[high, low]| bit_range(high, low)), ", ");
                    let is_one = matches!(ranges[..], [[high, low]] if high == low);
                    let (noun, verb) = if is_one { ("bit", "survives") } else { ("bits", "survive") };
                    format!("partly overridden; {noun} {named} {verb}")
                }
                _ if self.steps.last().is_some_and(|last| last.part.is_some()) => "part of the value".into(),
                _ => "wins".to_owned(),
            };
            writeln!(f, "{}: {}{class} ({verdict})\n    | {}", step.place, step.kind, step.place.source)?;
            write_arguments(f, &step.arguments)?;
            step.part.iter().try_for_each(|part| writeln!(f, "    adds {part}"))?;
            if self.bits.is_empty() {
                writeln!(f, "    gives {}", step.value)?;
            }
        }
        if self.bits.is_empty() {
            return Ok(());
        }
        writeln!(
            f,
            "\n{}",
            diagram::draw(self.bits.iter().map(|range| (range.high, range.low, &*range.holds)))
        )?;
        let width = self.bits.iter().map(|range| range.holds.len()).max().unwrap_or(0);
        self.bits.iter().try_for_each(|BitRange { high, low, holds, place, .. }| {
            let range = bit_range(*high, *low);
            writeln!(f, "{range:>9}  {holds:width$}  {place}")
        })
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Answer::Record(story) => story.fmt(f),
            Answer::Field(story) => story.fmt(f),
        }
    }
}
