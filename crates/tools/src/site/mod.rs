//! `tdforge browse`: a static site.
//!
//! It is one page that loads what it shows: a source file, or a chunk of entities. The data files are
//! scripts, since a page opened from disk may not fetch.

mod address;
mod entity;
mod highlight;
mod target;
mod value;

use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use llvm_model::Models;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use td_eval::provenance::{DefinitionKind, Target};
use td_index::Index;
use td_records::Record;
use td_source::Span;
use td_source::text::lossy;

use highlight::Link;

/// Entities in one data file.
const CHUNK: usize = 512;
/// A data file with more bytes of JSON than this is compressed.
const PLAIN_BYTES: usize = 16 << 10;

const UNUSED: &str = "Unused";

/// What a panel can show.
enum Subject {
    Named(Target),
    /// A reference that reaches several things.
    Several(Span, Vec<Target>),
    /// A list that the first page leads to, with its title.
    Listing(&'static str, Vec<Target>),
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
pub const ASSETS: [(&str, &str); 5] = [
    (PAGE, include_str!("index.html")),
    (
        "app.js",
        // A page opened from disk may not import modules.
        concat!(
            include_str!("page/data.js"),
            include_str!("page/address.js"),
            include_str!("page/source.js"),
            include_str!("page/panel.js"),
            include_str!("page/search.js"),
            include_str!("page/main.js"),
        ),
    ),
    ("opcodes.html", include_str!("opcodes.html")),
    ("opcodes.js", include_str!("opcodes.js")),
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
/// `opcodes` are the maps of the opcode space, if there are any.
pub fn generate<E>(
    index: &Index,
    models: &Models,
    opcodes: Option<Value>,
    shown: impl Fn(&str) -> String,
    mut write: impl FnMut(&str, &str) -> Result<(), E>,
) -> Result<(), E> {
    let mut script = |name: String, data: Value| {
        let mut text = data.to_string();
        if text.len() > PLAIN_BYTES && name != "site" {
            let packed = miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), 3);
            text = format!("\"{}\"", BASE64_STANDARD.encode(packed));
        }
        write(&format!("{DATA_FOLDER}/{name}.js"), &format!("loaded({},{text});\n", json!(name)))
    };
    let mut site = Site::new(index);
    let sources = index.records.sources().files();
    for (number, links) in site.links().into_iter().enumerate() {
        script(format!("file{number}"), highlight::lines(&sources[site.files[number]], links).into())?;
    }
    let listings = site.add_listings();
    let target = target::Relations::new(index.records, models);
    let mut describer = entity::Describer::new(&site, &target);
    for (number, chunk) in site.subjects.chunks(CHUNK).enumerate() {
        script(format!("entities{number}"), describer.chunk(chunk))?;
    }
    let mnemonics = target::mnemonics(index.records).map(|(text, def)| json!([text, site.number(def)]));
    script(
        "names".into(),
        json!({ "names": address::names(&site), "mnemonics": Value::from_iter(mnemonics) }),
    )?;
    script("text".into(), site.files.iter().map(|&inclusion| lossy(&sources[inclusion].text)).collect())?;
    script("opcodes".into(), opcodes.into())?;
    let files: Vec<_> =
        site.files.iter().map(|&inclusion| lossy(&shown(sources[inclusion].path())).into_owned()).collect();
    let title = target::name(index.records).unwrap_or(&files[0]);
    let complete = index.is_complete;
    let about =
        json!({ "files": files, "title": title, "listings": listings, "chunk": CHUNK, "complete": complete });
    script("site".into(), about)?;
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

    /// `None` for a record that is only a part of a class.
    fn number(&self, def: Record) -> Option<usize> {
        self.numbers.get(&Target::Record(def.id())).copied()
    }

    /// Adds the lists of the first page. Returns each one's number and length.
    fn add_listings(&mut self) -> Vec<[usize; 2]> {
        let index = self.index;
        let written = || index.provenance.definitions.iter().map(|its| index.target_of(its)).unique();
        let of_kind = |kind| {
            let all = written().filter(|&target| index.kind(target) == kind);
            all.sorted_by_cached_key(|&target| index.name(target)).collect()
        };
        let mut named = index.records.unsorted_defs().filter(|def| !def.is_anonymous()).collect_vec();
        td_records::sort_by_name(&mut named);
        let targets = |defs: Vec<Record>| defs.into_iter().map(|def| Target::Record(def.id())).collect();
        let general = [
            ("Defs", targets(named)),
            ("Classes", of_kind(DefinitionKind::Class)),
            ("Multiclasses", of_kind(DefinitionKind::Multiclass)),
            (UNUSED, written().filter(|&target| index.is_unreferenced(target)).collect()),
        ];
        let own = target::listings(index.records).map(|(title, defs)| (title, targets(defs)));
        let all =
            own.chain(general).filter(|(title, items): &(_, Vec<_>)| !items.is_empty() || *title == UNUSED);
        let add = |(title, items): (&'static str, Vec<Target>)| {
            let entry = [self.subjects.len(), items.len()];
            self.subjects.push(Subject::Listing(title, items));
            entry
        };
        all.map(add).collect()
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
