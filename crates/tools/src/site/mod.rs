//! `tdforge browse`: a static site.
//!
//! It is one page that loads what it shows: a source file, or a chunk of entities. The data files are
//! scripts, since a page opened from disk may not fetch.

mod entity;
mod highlight;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use td_eval::provenance::{DefinitionKind, Target};
use td_index::Index;
use td_source::Span;
use td_source::text::lossy;

use highlight::Link;

/// Entities in one data file.
const CHUNK: usize = 256;

/// What a panel can show.
enum Subject {
    Named(Target),
    /// A reference that reaches several things.
    Several(Span, Vec<Target>),
}

struct Site<'a> {
    index: &'a Index<'a>,
    subjects: Vec<Subject>,
    numbers: FxHashMap<Target, usize>,
    /// For each inclusion, the number of its file; and for each file, its first inclusion.
    file_numbers: Vec<usize>,
    files: Vec<usize>,
}

pub const PAGE: &str = "index.html";
pub const DATA_FOLDER: &str = "data";
/// The files that every site has.
pub const ASSETS: [(&str, &str); 3] = [
    (PAGE, include_str!("index.html")),
    ("app.js", include_str!("app.js")),
    ("style.css", include_str!("style.css")),
];
/// How much of a file [`is_own_file`] needs.
pub const HEAD_BYTES: u64 = 512;
/// In a comment near the start of each of the [`ASSETS`].
const MARK: &str = "Written by tdforge browse";

/// Whether the file `name`, which starts with `head`, came from [`generate`]. `page` is how the [`PAGE`] starts.
pub fn is_own_file(name: &str, head: &str, page: &str) -> bool {
    match name.strip_prefix(DATA_FOLDER).and_then(|rest| rest.strip_prefix('/')?.strip_suffix(".js")) {
        Some(script) => head.starts_with(&format!("loaded({},", json!(script))),
        None if !ASSETS.iter().any(|(asset, _)| *asset == name) => false,
        // A site without marks is known by its title.
        None => head.contains(MARK) || !page.contains(MARK) && page.contains("<title>tdforge</title>"),
    }
}

/// Calls `write` with each file's path inside the site and its content. `shown` gives the name to show for a source.
pub fn generate<E>(
    index: &Index,
    shown: impl Fn(&str) -> String,
    mut write: impl FnMut(&str, &str) -> Result<(), E>,
) -> Result<(), E> {
    let mut script = |name: String, data: Value| {
        write(&format!("{DATA_FOLDER}/{name}.js"), &format!("loaded({},{data});\n", json!(name)))
    };
    let mut site = Site::new(index);
    let sources = index.records.sources().files();
    for (number, links) in site.links().into_iter().enumerate() {
        script(format!("file{number}"), highlight::lines(&sources[site.files[number]], links).into())?;
    }
    let mut describer = entity::Describer::new(&site);
    for (number, chunk) in site.subjects.chunks(CHUNK).enumerate() {
        script(format!("entities{number}"), describer.chunk(chunk))?;
    }
    script("names".into(), site.subjects.iter().map(|subject| site.searchable(subject)).collect())?;
    let files: Vec<_> =
        site.files.iter().map(|&inclusion| lossy(&shown(sources[inclusion].path())).into_owned()).collect();
    script("site".into(), json!({ "files": files, "chunk": CHUNK, "complete": index.is_complete }))?;
    ASSETS.iter().try_for_each(|(name, content)| write(name, content))
}

impl<'a> Site<'a> {
    fn new(index: &'a Index<'a>) -> Self {
        let written =
            index.provenance.definitions.iter().map(|definition| index.target_of(definition)).unique();
        let targets: Vec<Target> =
            written.chain(index.records.unsorted_defs().map(|def| Target::Record(def.id()))).collect();
        let (mut files, mut by_path) = (Vec::new(), FxHashMap::default());
        let sources = index.records.sources().files().iter().enumerate();
        let file_numbers = sources
            .map(|(inclusion, file)| {
                *by_path.entry(file.path()).or_insert_with(|| {
                    files.push(inclusion);
                    files.len() - 1
                })
            })
            .collect();
        let numbers = targets.iter().copied().zip(0..).collect();
        Site {
            index,
            subjects: targets.into_iter().map(Subject::Named).collect(),
            numbers,
            file_numbers,
            files,
        }
    }

    /// The file's number and the line.
    fn place(&self, span: Span) -> [usize; 2] {
        let sources = self.index.records.sources();
        [self.file_numbers[sources.file_index(span)], sources.locate(span).line]
    }

    /// `[name, kind]`, or null for what the search leaves out.
    fn searchable(&self, subject: &Subject) -> Value {
        let &Subject::Named(target) = subject else { return Value::Null };
        let is_wanted = match (target, self.index.kind(target)) {
            (Target::Record(id), _) => !self.index.records.record(id).is_anonymous(),
            (_, kind) => !matches!(
                kind,
                DefinitionKind::Def | DefinitionKind::Iterator | DefinitionKind::TemplateArgument
            ),
        };
        if is_wanted {
            json!([self.index.name(target), td_index::entities::kind_name(self.index.kind(target))])
        } else {
            Value::Null
        }
    }

    /// The links of each file. Adds a subject for each reference with several targets.
    fn links(&mut self) -> Vec<Vec<Link>> {
        let (index, sources) = (self.index, self.index.records.sources());
        let mut links: Vec<Vec<Link>> = self.files.iter().map(|_| Vec::new()).collect();
        let mut add = |file_numbers: &[usize], span: Span, subject: usize, class: &'static str| {
            let (file, text) = (sources.file_of(span), sources.text(span));
            // A cast or a pasted name holds other names, so only its first word is the link.
            let word =
                text.bytes().skip(1).take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
                    + 1;
            let start = (span.start - file.start) as usize;
            links[file_numbers[sources.file_index(span)]].push(Link {
                start,
                end: start + word,
                subject,
                class,
            });
        };
        // A declaration may override another class's field, but its link is its own.
        let is_field = |span| index.kind(Target::Definition(span)) == DefinitionKind::Field;
        let references: Vec<_> = index
            .provenance
            .references
            .iter()
            .filter(|its| self.numbers.contains_key(&its.target) && !is_field(its.span))
            .sorted()
            .collect();
        for group in references.chunk_by(|a, b| a.span == b.span) {
            let targets: Vec<Target> = group.iter().map(|reference| reference.target).dedup().collect();
            let subject = if let [only] = targets[..] { self.numbers[&only] } else { self.subjects.len() };
            if targets.len() > 1 {
                self.subjects.push(Subject::Several(group[0].span, targets));
            }
            add(&self.file_numbers, group[0].span, subject, "use");
        }
        for definition in &index.provenance.definitions {
            let mut target = index.target_of(definition);
            if definition.kind == DefinitionKind::Def
                && let [only] = index.instances(target)[..]
            {
                target = Target::Record(only.id());
            }
            let class = if index.is_unreferenced(target) { "definition unreferenced" } else { "definition" };
            add(&self.file_numbers, definition.span, self.numbers[&target], class);
        }
        links
    }
}
