//! Which files a piece of llvm-tblgen is made from, as a compiler and a linker would find, but from the text alone.
//!
//! A file needs the headers that it includes, the source beside each of those, and each source that defines a name
//! which it uses. That can give too many files, which is safe.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::cpp::outline::{Form, Item, outline};
use crate::cpp::tokens::{Kind, Token, included_name, tokenize};
use crate::data::DataFile;
use crate::fingerprint::unused_memory_functions;

/// Where llvm-tblgen's own sources are.
pub const SOURCE_FOLDERS: [&str; 2] = ["utils/TableGen", "lib/TableGen"];

/// Headers in `llvm/Support` that serve any program, and hold no fact about a table. So do `llvm/ADT` and
/// `llvm/Config`. Patch releases and forks change them for other reasons.
#[rustfmt::skip]
const GENERAL_SUPPORT: [&str; 35] = [
    "Allocator", "Casting", "CommandLine", "Compiler", "DataTypes", "Debug", "Error", "ErrorHandling", "ErrorOr",
    "FileSystem", "Format", "FormatVariadic", "FormattedStream", "InitLLVM", "InterleavedRange", "KnownBits",
    "ManagedStatic", "MathExtras", "MemoryBuffer", "Path", "PrettyStackTrace", "Printable", "SMLoc", "SaveAndRestore",
    "ScopedPrinter", "Signals", "SourceMgr", "StringSaver", "Timer", "ToolOutputFile", "TrailingObjects",
    "VersionTuple", "VirtualFileSystem", "WithColor", "raw_ostream",
];

/// The libraries that llvm-tblgen links.
const LIBRARIES: [&str; 3] = ["CodeGenTypes/", "Support/", "TableGen/"];

fn is_general(name: &str) -> bool {
    let in_support = name.strip_prefix("llvm/Support/").and_then(|name| name.strip_suffix(".h"));
    name.starts_with("llvm/ADT/")
        || name.starts_with("llvm/Config/")
        || in_support.is_some_and(|stem| GENERAL_SUPPORT.contains(&stem))
}

/// `name` in `folder`, without `.` and `..` where they can go.
pub fn join(folder: &str, name: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(name.split('/')).filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || parts.pop_if(|last| *last != "..").is_none() {
            parts.push(part);
        }
    }
    parts.join("/")
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The source that implements a header, if llvm-tblgen has it.
fn source_beside(header: &str) -> Option<String> {
    let stem = header.strip_suffix(".h")?;
    match stem.strip_prefix("include/llvm/") {
        Some(name) => {
            LIBRARIES.iter().any(|library| name.starts_with(library)).then(|| format!("lib/{name}.cpp"))
        }
        None => Some(format!("{stem}.cpp")),
    }
}

/// The actions that a source adds to llvm-tblgen, given the flags to look for.
pub fn registered_actions(text: &str, is_flag: impl Fn(&str) -> bool) -> Vec<String> {
    let tokens = tokenize("", text);
    let starts_arguments = |pair: &&[Token]| matches!(pair[0].text, "(" | "{");
    let texts = tokens.windows(2).filter(starts_arguments).map(|pair| pair[1].text);
    let strings = texts.filter_map(|text| text.strip_prefix('"')?.strip_suffix('"'));
    strings.filter(|flag| is_flag(flag)).map(str::to_owned).collect()
}

/// What a `CMakeLists.txt` names, relative to its folder.
#[derive(Default)]
pub struct Listing {
    pub sources: Vec<String>,
    pub folders: Vec<String>,
    /// Whether a source that it names may be left out all the same.
    pub is_conditional: bool,
}

fn without_cmake_comments(mut rest: &str) -> String {
    let mut code = String::new();
    while let Some((before, comment)) = rest.split_once('#') {
        code += before;
        code.push(' ');
        let end = if comment.starts_with("[[") { "]]" } else { "\n" };
        rest = comment.split_once(end).map_or("", |(_, after)| after);
    }
    code + rest
}

impl Listing {
    /// Whether a CMake file or cache names the macro, as it must to pass it to the compiler.
    pub fn may_define(text: &str, name: &str) -> bool {
        let code = without_cmake_comments(text);
        let mut words = code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        words.any(|word| word == name || word.strip_prefix('D') == Some(name))
    }

    pub fn parse(text: &str) -> Listing {
        let code = without_cmake_comments(text);
        let code = code.replace("${CMAKE_CURRENT_SOURCE_DIR}/", "").replace("${CMAKE_CURRENT_LIST_DIR}/", "");
        let words: Vec<&str> = code
            .split(|c: char| c.is_whitespace() || "()\";".contains(c))
            .filter(|word| !word.is_empty())
            .collect();
        let is_source =
            |word: &&&str| [".cpp", ".cc", ".cxx", ".c"].iter().any(|ending| word.ends_with(ending));
        let folders = words.windows(2).filter(|pair| pair[0].eq_ignore_ascii_case("add_subdirectory"));
        let leaves_out = ["if", "list", "set_source_files_properties"];
        Listing {
            is_conditional: words
                .iter()
                .any(|word| leaves_out.iter().any(|its| word.eq_ignore_ascii_case(its))),
            sources: words.iter().filter(is_source).map(|word| word.to_string()).collect(),
            folders: folders.map(|pair| pair[1].to_owned()).collect(),
        }
    }
}

/// Whether C++ code has this word outside its comments.
pub fn mentions(text: &str, word: &str) -> bool {
    text.contains(word) && tokenize("", text).iter().any(|token| token.text == word)
}

/// The functions of `ModRef.h` that are not compared, though the rest of it or the other text uses them.
pub fn uncompared_but_used(header: &str, other: &str) -> Vec<String> {
    let (mut tokens, other) = (tokenize("", header), tokenize("", other));
    let unused: Vec<_> = unused_memory_functions(&tokens).collect();
    unused.iter().rev().for_each(|item| _ = tokens.drain(item.tokens.clone()));
    let is_used = |name: &&str| tokens.iter().chain(&other).any(|token| token.text == *name);
    unused.iter().map(|item| item.name).filter(is_used).map(str::to_owned).collect()
}

struct Summary {
    includes: Vec<String>,
    /// The classes that it has the bodies of.
    classes: Vec<String>,
    /// The global functions and variables that it declares.
    declarations: Vec<String>,
    /// The functions and variables that it defines for other files, each after its class or namespace.
    definitions: Vec<(String, String)>,
    /// Every other word.
    uses: HashSet<String>,
}

impl Summary {
    fn of(path: &str, text: &str) -> Summary {
        let tokens = tokenize("", text);
        let items = outline(&tokens);
        let (classes, others): (Vec<&Item>, Vec<&Item>) =
            items.iter().partition(|item| item.form == Form::Class);
        // A name in capitals is a macro, such as `STATISTIC`.
        let global = || others.iter().filter(|item| item.is_global && item.name.contains(char::is_lowercase));
        let declarations = || global().filter(|item| item.form == Form::Declaration);
        let is_extern = |item: &Item| tokens[item.tokens.start].text == "extern";
        let defined = global().filter(|item| !is_extern(item));
        let mut is_use: Vec<bool> = tokens.iter().map(|token| token.kind == Kind::Word).collect();
        for item in declarations().filter(|_| path.ends_with(".h")) {
            item.tokens.clone().for_each(|at| is_use[at] &= tokens[at].text != item.name);
        }
        let uses: HashSet<&str> =
            tokens.iter().zip(is_use).filter(|(_, is_use)| *is_use).map(|(token, _)| token.text).collect();
        let includes = (0..tokens.len()).filter_map(|at| included_name(&tokens[at..]));
        Summary {
            includes: includes.map(Into::into).collect(),
            classes: classes.iter().map(|item| item.name.into()).collect(),
            declarations: declarations().map(|item| item.name.into()).collect(),
            definitions: defined
                .map(|item| (item.qualifier.unwrap_or("").into(), item.name.into()))
                .collect(),
            uses: uses.into_iter().map(Into::into).collect(),
        }
    }
}

type Read<'a> = dyn Fn(&str) -> Option<String> + 'a;

pub struct Links<'a> {
    read: Box<Read<'a>>,
    /// Every source that is linked into llvm-tblgen, apart from LLVM's libraries.
    sources: Vec<String>,
    summaries: HashMap<String, Option<Summary>>,
    units: HashMap<String, BTreeSet<String>>,
    needs: HashMap<String, Vec<String>>,
}

impl<'a> Links<'a> {
    /// `read` gives a file's text, if there is such a file.
    pub fn new(sources: Vec<String>, read: impl Fn(&str) -> Option<String> + 'a) -> Self {
        let (summaries, units, needs) = Default::default();
        let mut links = Links { read: Box::new(read), sources: Vec::new(), summaries, units, needs };
        links.sources = sources.into_iter().filter(|source| links.summary(source).is_some()).collect();
        links
    }

    fn summary(&mut self, path: &str) -> Option<&Summary> {
        let entry = self.summaries.entry(path.into());
        entry.or_insert_with(|| (self.read)(path).map(|text| Summary::of(path, &text))).as_ref()
    }

    fn includes(&mut self, path: &str) -> Vec<String> {
        let mut names = self.summary(path).map(|summary| summary.includes.clone()).unwrap_or_default();
        // The headers that a library routine uses lead on to the operating system.
        let is_routine = path.starts_with("lib/Support/") || path.starts_with("include/llvm/ADT/");
        names.retain(|name| !(is_general(name) || is_routine && name.ends_with(".h")));
        let mut place = |name: &String| match name.as_str() {
            // llvm-min-tblgen writes the value types that llvm-tblgen is compiled with.
            "llvm/CodeGen/GenVT.inc" => Some("utils/TableGen/Basic/VTEmitter.cpp".into()),
            _ => {
                let places = [folder_of(path), SOURCE_FOLDERS[0], "include"].map(|folder| join(folder, name));
                places.into_iter().find(|place| self.summary(place).is_some())
            }
        };
        names.iter().filter_map(&mut place).collect()
    }

    /// The file, and all that it includes.
    fn unit(&mut self, path: &str) -> BTreeSet<String> {
        if let Some(unit) = self.units.get(path) {
            return unit.clone();
        }
        let (mut unit, mut pending) = (BTreeSet::new(), vec![path.to_owned()]);
        while let Some(path) = pending.pop() {
            if unit.insert(path.clone()) {
                pending.extend(self.includes(&path));
            }
        }
        self.units.entry(path.into()).or_insert(unit).clone()
    }

    /// Whether `user` names something that it has a declaration of, and that `source` defines.
    fn links_to(&mut self, user: &str, source: &str) -> bool {
        let (seen, shared) = (self.unit(user), self.unit(source));
        let summary = |path: &str| self.summaries.get(path)?.as_ref();
        let (Some(user), Some(source)) = (summary(user), summary(source)) else { return false };
        let is_declared = |name: &String| {
            seen.iter().filter_map(|path| summary(path)).any(|its| its.declarations.contains(name))
        };
        source.definitions.iter().any(|(owner, name)| {
            let has_class = |path: &&String| summary(path).is_some_and(|its| its.classes.contains(owner));
            match shared.iter().find(has_class) {
                // Two classes may have one name, so both files must see the same.
                Some(header) => user.uses.contains(owner) && seen.contains(header),
                None => name != "operator" && user.uses.contains(name) && is_declared(name),
            }
        })
    }

    fn needs(&mut self, path: &str) -> Vec<String> {
        if let Some(needed) = self.needs.get(path) {
            return needed.clone();
        }
        let mut needed = self.includes(path);
        // The sources beside the data only print comments.
        needed.extend(source_beside(path).filter(|_| DataFile::at(path).is_none()));
        needed.extend(self.sources.clone().into_iter().filter(|source| self.links_to(path, source)));
        self.needs.entry(path.into()).or_insert(needed).clone()
    }

    /// The `roots` that exist, and all that they need. Nothing is reached through the files in `apart`.
    pub fn reach(&mut self, roots: &[String], apart: &[&str]) -> BTreeSet<String> {
        let (mut reached, mut pending) = (BTreeSet::new(), roots.to_vec());
        while let Some(path) = pending.pop() {
            if self.summary(&path).is_some() && reached.insert(path.clone()) {
                pending.extend(self.needs(&path).into_iter().filter(|path| !apart.contains(&path.as_str())));
            }
        }
        reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_sources_that_no_include_leads_to() {
        let files = [
            (
                "utils/TableGen/A.cpp",
                "#include \"All.h\"\n#include \"llvm/ADT/X.h\"\nstatic void run() { shrink(); }",
            ),
            (
                "utils/TableGen/All.h",
                "#include \"llvm/Support/Order.h\"\nvoid shrink(); void grow(); class Tree {};",
            ),
            ("utils/TableGen/Shrink.cpp", "namespace llvm { void shrink() {} }"),
            (
                "utils/TableGen/Grow.cpp",
                "void llvm::grow() {} static void shrink() {} namespace { void run() {} }",
            ),
            ("utils/TableGen/Members.cpp", "#include \"All.h\"\nTree::~Tree() {}"),
            ("include/llvm/ADT/X.h", ""),
            ("include/llvm/Support/Order.h", ""),
            ("lib/Support/Order.cpp", ""),
        ];
        let sources =
            files.iter().map(|(path, _)| path.to_string()).filter(|path| path.ends_with(".cpp")).collect();
        let read = |path: &str| files.iter().find(|file| file.0 == path).map(|file| file.1.to_owned());
        let reached = Links::new(sources, read).reach(&[files[0].0.into()], &[]);
        assert_eq!(reached, [0, 1, 2, 4, 6, 7].map(|at| files[at].0.to_owned()).into());
    }

    #[test]
    fn a_listing_has_no_comments() {
        let listing = Listing::parse("add_subdirectory(Ours)\nf(A.cpp # B.cpp\n#[[\nC.cpp ]] \"D/E.cpp\")");
        assert_eq!(
            (listing.sources, listing.folders),
            (vec!["A.cpp".into(), "D/E.cpp".into()], vec!["Ours".into()])
        );
    }
}
