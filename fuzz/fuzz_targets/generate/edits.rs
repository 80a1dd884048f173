//! Edits that mostly leave a description well typed, so that it reaches the generators.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use regex::bytes::RegexBuilder;
use td_records::Records;

const NUMBERS: [&str; 16] = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "-2",
    "7",
    "16",
    "33",
    "64",
    "65",
    "255",
    "256",
    "65536",
    "0x80000000",
    "0x7fffffffffffffff",
];
const STRINGS: [&str; 12] = [
    r#""""#,
    r#"" ""#,
    r#""$""#,
    r#""${""#,
    r#""{a|b""#,
    r#""\\""#,
    r#""é""#,
    r#""$a = $a""#,
    r#""a.b $rd, ${rd:x}""#,
    r#""$rd.x""#,
    r#""%u(""#,
    r#""0""#,
];
const TOKENS: &str = r#"//[^\n]*|include "[^"]*"|\[\{(?s:.*?)\}\]|"(?:[^"\\]|\\.)*"|[$!]?[A-Za-z0-9_]+"#;

pub struct Edit<'a> {
    pub file: &'a str,
    pub range: Range<usize>,
    pub text: String,
}

#[derive(Clone)]
struct Place {
    file: String,
    range: Range<usize>,
}

/// A word that others of its sort can replace.
#[derive(Clone)]
struct Word {
    place: Place,
    sort: String,
    /// Up to the next comma or closing bracket.
    item: String,
}

/// A `def`, with the names and sorts of its fields.
#[derive(Clone)]
struct Def {
    place: Place,
    /// The statement, if it has a plain name and fills one line.
    line: Option<String>,
    fields: Vec<(String, String)>,
}

#[derive(Clone, Default)]
pub struct Menu {
    words: Vec<Word>,
    defs: Vec<Def>,
    /// By sort: a class, a field's type, or a kind of literal.
    values: BTreeMap<String, Vec<String>>,
}

fn sort_of(word: &str, records: &Records) -> Option<String> {
    Some(match word.as_bytes()[0] {
        b'0'..=b'9' => "int".into(),
        b'"' | b'[' => "string".into(),
        b'$' => "$".into(),
        _ => match (records.def(word), records.class(word)) {
            (Some(def), _) => def.ancestors().first().map_or("def".into(), |class| class.name().into()),
            (_, Some(class)) => format!("class {}", class.parents().next()?),
            _ => return None,
        },
    })
}

fn nth<T>(items: &[T], number: usize) -> Option<&T> {
    items.get(number.checked_rem(items.len())?)
}

impl Menu {
    pub fn new(records: &Records) -> Menu {
        let (mut menu, mut values) = (Menu::default(), BTreeMap::<String, BTreeSet<String>>::new());
        let tokens = RegexBuilder::new(TOKENS).unicode(false).build().expect("the expression is sound");
        for file in records.sources().files().iter().filter(|file| !file.path().starts_with("prelude/")) {
            for range in tokens.find_iter(file.text.as_bytes()).map(|token| token.range()) {
                let (word, rest) = (&file.text[range.clone()], &file.text[range.start..]);
                let is_declared =
                    ["def ", "class "].iter().any(|its| file.text[..range.start].ends_with(its));
                let Some(sort) = sort_of(word, records).filter(|_| !is_declared) else { continue };
                let length = rest[word.len()..].find([',', ')', ']', '>', ';']).unwrap_or(0) + word.len();
                values.entry(sort.clone()).or_default().insert(word.into());
                let place = Place { file: file.path().to_owned(), range };
                menu.words.push(Word { place, sort, item: rest[..length].into() });
            }
        }
        for def in records.unsorted_defs() {
            if let Some(sort) = sort_of(def.name(), records).filter(|_| !def.is_anonymous()) {
                values.entry(sort).or_default().insert(def.name().into());
            }
            let mut fields = Vec::new();
            for field in def.fields().filter(|field| field.value.is_concrete()) {
                let mut text = String::new();
                field.value.write_to(&mut text);
                let odd = if field.ty.element().is_some() { "[]" } else { "?" };
                values.entry(field.ty.to_string()).or_default().extend([text, odd.into()]);
                fields.push((field.name.into(), field.ty.to_string()));
            }
            let at = records.sources().locate(def.span());
            let line = at.file.line(at.line);
            if let Some(keyword) = line.find("def ").filter(|_| !at.file.path().starts_with("prelude/")) {
                let start = at.file.line_starts()[at.line - 1] as usize + keyword;
                let line = line.ends_with([';', '}']).then(|| line[keyword..].into());
                menu.defs.push(Def {
                    place: Place { file: at.file.path().to_owned(), range: start..start },
                    line,
                    fields,
                });
            }
        }
        values.entry("bit".into()).or_default().extend(["0", "1"].map(String::from));
        values.entry("odd int".into()).or_default().extend(NUMBERS.map(String::from));
        values.entry("odd string".into()).or_default().extend(STRINGS.map(String::from));
        menu.values = values.into_iter().map(|(sort, values)| (sort, Vec::from_iter(values))).collect();
        menu
    }

    fn value(&self, sort: &str, number: usize) -> Option<&String> {
        let odd = self.values.get(&format!("odd {sort}")).filter(|_| number % 2 == 1);
        nth(odd.or(self.values.get(sort))?, number / 2)
    }

    pub fn pick(&self, &[kind, field, a, b, c, d]: &[u8; 6]) -> Option<Edit<'_>> {
        let [position, other] = [[a, b], [c, d]].map(|bytes| usize::from(u16::from_le_bytes(bytes)));
        if kind % 16 < 7 {
            let Def { place, line, fields } = nth(&self.defs, position)?;
            let (name, sort) = nth(fields, field.into())?;
            let setting = format!("let {name} = {} in ", self.value(sort, other)?);
            let text = match line.as_ref().filter(|_| kind % 16 == 0) {
                Some(line) => format!("{setting}{} ", line.replacen("def ", "def Copy", 1)),
                None => setting,
            };
            return Some(Edit { file: &place.file, range: place.range.clone(), text });
        }
        let Word { place: Place { file, range }, sort, item } = nth(&self.words, position)?;
        let (range, text) = match kind % 16 {
            7 => (range.clone(), "?".into()),
            8 => (range.start..range.start + item.len() + usize::from(field % 2), String::new()),
            9 => (range.start..range.start, format!("{item}, ")),
            // In a dag, anything can stand for anything.
            10 => (range.start..range.start + item.len(), nth(&self.words, other)?.item.clone()),
            11 => (range.clone(), self.value(if field % 2 == 0 { "dag" } else { "def" }, other)?.clone()),
            _ => (range.clone(), self.value(sort, other)?.clone()),
        };
        Some(Edit { file, range, text })
    }
}
