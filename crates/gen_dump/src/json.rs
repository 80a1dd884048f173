//! `-dump-json`. Every object's keys are in byte order, so each is written as it is walked.

use std::borrow::Cow;
use std::collections::HashSet;

use cpp_writer::{CppWriter, put, w};
use gen_api::{Job, Output};
use td_records::store::{Op, Printer, Run, ValueId, runs_of};
use td_records::{Dag, Kind, Record, Records, Value};
use td_source::text::lossy;
use td_source::{Result, bail};

use crate::short_place;

/// The most that one def may take. Shared nodes can make a small def's text enormous.
const DEF_LIMIT: usize = Printer::DEFAULT_LIMIT;

const INSTANCES_KEY: &str = "!instanceof";
const VERSION_KEY: &str = "!tablegen_json_version";

/// What a key of the root object, or of a def's, holds.
enum Member<'r> {
    Text(String),
    Def(Record<'r>),
    Field(Value<'r>),
}

struct Writer<'r, 'o> {
    records: &'r Records,
    out: &'o mut CppWriter,
    limit: usize,
}

pub fn generate(job: &Job, out: &mut Output) -> Result<()> {
    let (records, defs) = (job.records, job.records.defs());
    check_keys(&defs)?;
    let mut instances = vec![Vec::new(); records.store().classes.len()];
    for def in &defs {
        def.ancestors().iter().for_each(|class| instances[class.id().index()].push(def.name()));
    }
    let mut instance_of = CppWriter::new();
    instance_of.push('{');
    instance_of.join(records.classes(), ",", |out, class| {
        put!(out, "\"", class.name(), "\":", strings(&instances[class.id().index()]));
    });
    instance_of.push('}');

    let mut members: Vec<(&str, Member)> = defs.iter().map(|&def| (def.name(), Member::Def(def))).collect();
    members.push((INSTANCES_KEY, Member::Text(instance_of.into_string())));
    members.push((VERSION_KEY, Member::Text("1".into())));
    Writer { records, out: &mut out.main, limit: 0 }.object(members)?;
    out.main.push('\n');
    Ok(())
}

/// A reader keeps only one of two members with the same key.
fn check_keys(defs: &[Record]) -> Result<()> {
    let mut keys = HashSet::from([INSTANCES_KEY, VERSION_KEY].map(Cow::Borrowed));
    // Other names stay as they are, and so stay distinct.
    for &def in defs.iter().filter(|def| def.name().starts_with('!') || !def.name().is_ascii()) {
        if let Some(key) = keys.replace(lossy(def.name())) {
            bail!(def, "this def needs another name: the JSON dump already has the key `{key}`");
        }
    }
    Ok(())
}

/// One value, as it stands in the dump.
pub fn value(value: Value) -> String {
    let mut out = CppWriter::new();
    Writer { records: value.records(), out: &mut out, limit: DEF_LIMIT }.value(value);
    out.into_string()
}

fn quote(out: &mut CppWriter, text: &str) {
    out.push('"');
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
        out.push_str(text);
    } else {
        lossy(text).chars().for_each(|c| match c {
            '"' | '\\' => put!(out, '\\', c),
            '\t' => put!(out, "\\t"),
            '\n' => put!(out, "\\n"),
            '\r' => put!(out, "\\r"),
            ..' ' => w!(out, "\\u{:04x}", u32::from(c)),
            _ => out.push(c),
        });
    }
    out.push('"');
}

fn strings(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut out = CppWriter::new();
    out.push('[');
    out.join(items, ",", |out, item| quote(out, item.as_ref()));
    out.into_string() + "]"
}

impl<'r> Writer<'r, '_> {
    fn object(&mut self, mut members: Vec<(&str, Member<'r>)>) -> Result<()> {
        members.sort_by_key(|(key, _)| *key);
        self.out.push('{');
        for (index, (key, member)) in members.into_iter().enumerate() {
            self.out.push_str(if index == 0 { "" } else { "," });
            quote(self.out, key);
            self.out.push(':');
            match member {
                Member::Text(text) => self.out.push_str(&text),
                Member::Def(def) => self.def(def)?,
                Member::Field(value) => self.value(value),
            }
        }
        self.out.push('}');
        Ok(())
    }

    fn def(&mut self, def: Record<'r>) -> Result<()> {
        let mut name = CppWriter::new();
        quote(&mut name, def.name());
        let facts = [
            ("!anonymous", def.is_anonymous().to_string()),
            ("!fields", strings(def.fields().filter(|field| field.may_stay_open).map(|field| field.name))),
            ("!locs", strings(def.spans().into_iter().map(|span| short_place(self.records, span)))),
            ("!name", name.into_string()),
            ("!superclasses", strings(def.ancestors().iter().map(|class| class.name()))),
        ];
        let facts = facts.into_iter().map(|(key, text)| (key, Member::Text(text)));
        self.limit = self.out.len() + DEF_LIMIT;
        self.object(
            facts.chain(def.fields().map(|field| (field.name, Member::Field(field.value)))).collect(),
        )?;
        if self.out.len() > self.limit {
            bail!(def, "`{def}` is too large to print");
        }
        Ok(())
    }

    fn array<T>(&mut self, items: impl IntoIterator<Item = T>, write: impl Fn(&mut Self, T)) {
        self.out.push('[');
        for (index, item) in items.into_iter().enumerate() {
            if self.out.len() > self.limit {
                break;
            }
            self.out.push_str(if index == 0 { "" } else { "," });
            write(self, item);
        }
        self.out.push(']');
    }

    /// `"key":"text"` after `lead`.
    fn text_member(&mut self, lead: &str, key: &str, text: &str) {
        put!(self.out, lead, "\"", key, "\":");
        quote(self.out, text);
    }

    fn value(&mut self, value: Value<'r>) {
        let nodes = &self.records.store().nodes;
        match value.kind() {
            Kind::Unset => put!(self.out, "null"),
            Kind::Bit(bit) => put!(self.out, u8::from(bit)),
            Kind::Int(number) => put!(self.out, number),
            Kind::Str(text) => quote(self.out, text),
            Kind::List(list) => self.array(list.iter(), Self::value),
            Kind::Dag(dag) => self.dag(dag),
            Kind::Bits(_) => {
                let runs = runs_of(nodes.node(value.id()).words);
                self.array(
                    runs.iter().flat_map(|run| (0..run.len).map(|index| run.part(index, 1))),
                    Self::bit,
                );
            }
            Kind::Def(def) => {
                self.text_member("{", "def", def.name());
                self.text_member(",\"kind\":\"def\",", "printable", def.name());
                self.out.push('}');
            }
            Kind::Var(name) => {
                put!(self.out, "{\"kind\":\"var\",\"printable\":\"", name, "\",\"var\":\"", name, "\"}")
            }
            Kind::Unresolved => match nodes.words_if(value.id(), Op::BitOf) {
                Some(&[source, index]) => self.bit(Run { source, data: index.payload(), len: 1 }),
                _ => self.complex(&value.to_string()),
            },
        }
    }

    fn complex(&mut self, printable: &str) {
        self.text_member("{\"kind\":\"complex\",", "printable", printable);
        self.out.push('}');
    }

    fn bit(&mut self, run: Run) {
        let source = self.records.value(run.source);
        match (run.known(), source.kind()) {
            (Some(bit), _) => put!(self.out, bit),
            _ if run.source == ValueId::UNSET || run.data == Run::WHOLE => self.value(source),
            (_, Kind::Var(name)) => {
                put!(
                    self.out,
                    "{\"index\":",
                    run.data,
                    ",\"kind\":\"varbit\",\"printable\":\"",
                    name,
                    "{",
                    run.data
                );
                put!(self.out, "}\",\"var\":\"", name, "\"}");
            }
            _ => self.complex(&format!("{source}{{{}}}", run.data)),
        }
    }

    fn dag(&mut self, dag: Dag<'r>) {
        put!(self.out, "{\"args\":");
        self.array(dag.named_args(), |this, (argument, name)| {
            this.out.push('[');
            this.value(argument);
            this.out.push(',');
            match name {
                Some(name) => quote(this.out, name),
                None => put!(this.out, "null"),
            }
            this.out.push(']');
        });
        put!(self.out, ",\"kind\":\"dag\"");
        if let Some(name) = dag.name() {
            self.text_member(",", "name", name);
        }
        put!(self.out, ",\"operator\":");
        self.value(dag.operator());
        if self.out.len() <= self.limit {
            self.text_member(",", "printable", &dag.to_string());
        }
        self.out.push('}');
    }
}
