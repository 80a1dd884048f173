//! Places between top-level statements from which another parse can go on.

use serde::{Deserialize, Serialize};
use td_source::{FileSystem, Found, Result, SourceMap, Span, Symbols};

use super::preprocess::Conditional;
use super::{Cursor, Lexer};

/// With more open conditionals than this, noting them at each include could take quadratic time.
const MOST_CONDITIONALS: usize = 256;

/// A [`Cursor`] without its text.
#[derive(Clone, Serialize, Deserialize)]
struct Mark {
    base: u32,
    at: usize,
    conditionals: Vec<Conditional>,
}

/// How things stood when the lexer first met an `include`, or the end of a file, after some token.
pub struct Crossing {
    /// That token.
    pub after: Span,
    /// How many of the waiting warnings come before.
    pub warnings: usize,
    /// The root's comes first. Empty if there was too much to note.
    marks: Vec<Mark>,
    files: usize,
    macros: usize,
}

/// What a root file must start with to lead to a position.
#[derive(Clone, Serialize, Deserialize)]
enum Root {
    /// These includes, whatever comments lie between them.
    Includes(Vec<String>),
    Text(String),
}

/// All that the lexer knows at a [`Boundary`], but for the included files.
#[derive(Clone, Serialize, Deserialize)]
pub struct Position {
    root: Root,
    after: Span,
    marks: Vec<Mark>,
    /// For each file but the root, its `include`.
    includes: Vec<Span>,
    macros: Vec<String>,
}

impl Position {
    /// Whether this root leads here, if the files that it includes on the way are the same.
    pub fn suits(&self, root: &Found) -> bool {
        match &self.root {
            Root::Includes(names) => {
                leading_includes(root).iter().map(|(name, _)| name).take(names.len()).eq(names)
            }
            Root::Text(start) => {
                td_source::text::of_file(root.bytes.clone()).is_ok_and(|text| text.starts_with(start))
            }
        }
    }

    /// Whether the root has done nothing yet but include files, so that other roots may lead here too.
    pub fn is_in_opening(&self) -> bool {
        matches!(self.root, Root::Includes(_))
    }
}

/// A place between top-level statements where a file begins or ends.
pub struct Boundary<'b, 'a> {
    pub(crate) sources: &'b SourceMap,
    pub(crate) macros: &'b rustc_hash::FxHashMap<&'a str, usize>,
    pub(crate) crossing: Crossing,
    /// The first token after it.
    pub next: Span,
}

impl Boundary<'_, '_> {
    /// Every file that has been entered, up to the next token.
    pub fn sources(&self) -> &SourceMap {
        self.sources
    }

    /// How many files were entered before it, with the root.
    pub fn files_before(&self) -> usize {
        self.crossing.files
    }

    pub fn position(&self) -> Option<Position> {
        let Crossing { after, ref marks, files, macros, .. } = self.crossing;
        let (root, included) = self.sources.files()[..files].split_first()?;
        let at = marks.first()?.at;
        let leading = leading_includes(&Found { path: String::new(), bytes: root.text.as_bytes().to_vec() });
        let root = match leading.iter().position(|(_, span)| span.end as usize == at) {
            Some(last) => Root::Includes(leading.into_iter().take(last + 1).map(|(name, _)| name).collect()),
            // In the root itself the lexer goes on at a keyword, which must be there.
            None if marks.len() == 1 => Root::Text(root.text.get(..at + "include".len())?.into()),
            None => Root::Text(root.text[..at].into()),
        };
        let macros = self.macros.iter().filter(|(_, order)| **order < macros).map(|(name, _)| (*name).into());
        let includes = included.iter().filter_map(|file| file.included_at).collect();
        Some(Position { root, after, marks: marks.clone(), includes, macros: macros.collect() })
    }
}

/// Finds every file, and finds it empty.
pub struct EmptyFiles;

impl FileSystem for EmptyFiles {
    fn find(&self, name: &str) -> std::io::Result<Option<Found>> {
        Ok(Some(Found { path: name.into(), bytes: Vec::new() }))
    }
}

/// The includes that come before the root's first token or directive.
pub fn leading_includes(root: &Found) -> Vec<(String, Span)> {
    let (texts, mut sources, mut symbols) =
        (typed_arena::Arena::new(), SourceMap::default(), Symbols::default());
    let mut lexer = Lexer::new(&EmptyFiles, &texts, &mut sources, &mut symbols);
    if lexer.start(root.clone(), &[]).is_ok() {
        lexer.next();
    }
    let end = lexer.first_directive.unwrap_or(u32::MAX);
    let includes = sources.files().iter().filter_map(|file| Some((file.path().into(), file.included_at?)));
    includes.take_while(|(_, span)| span.start < end).collect()
}

impl<'a> Lexer<'a> {
    /// At an `include` or the end of a file, which is `at` in the current one.
    pub(super) fn note_crossing(&mut self, at: usize) {
        if self.crossing.as_ref().is_some_and(|noted| noted.after == self.token.span) {
            return;
        }
        let cursors = || self.includers.iter().map(|outer| (outer, outer.at)).chain([(&self.cursor, at)]);
        let conditionals: usize = cursors().map(|(cursor, _)| cursor.conditionals.len()).sum();
        let marks = (cursors().filter(|_| conditionals <= MOST_CONDITIONALS))
            .map(|(cursor, at)| Mark { base: cursor.base, at, conditionals: cursor.conditionals.clone() })
            .collect();
        let (files, macros) = (self.sources.files().len(), self.macros.len());
        self.crossing =
            Some(Crossing { after: self.token.span, warnings: self.warnings.len(), marks, files, macros });
    }

    /// In place of [`start`](Self::start). `position` must suit the root, and `included` be the files before it.
    pub fn resume(&mut self, root: Found, position: &'a Position, included: Vec<Found>) -> Result<()> {
        let (mut includes, mut marks) = (position.includes.clone(), position.marks.clone());
        if position.is_in_opening() {
            // This root may have its includes at other offsets.
            let own = includes.iter_mut().filter(|span| span.start < td_source::INCLUDES_START);
            for (span, (_, here)) in own.zip(leading_includes(&root)) {
                (*span, marks[0].at) = (here, here.end as usize);
            }
        }
        self.open(root, None)?;
        for (file, span) in included.into_iter().zip(includes) {
            self.open(file, Some(span))?;
        }
        for Mark { base, at, conditionals } in marks {
            let text = self.texts.alloc(self.sources.file_of(Span { start: base, end: base }).text.clone());
            self.includers.push(Cursor { text, at, base, conditionals });
        }
        self.cursor = self.includers.pop().unwrap_or_default();
        self.macros = position.macros.iter().map(String::as_str).zip(0..).collect();
        self.token.span = position.after;
        Ok(())
    }
}
