//! The edits between two texts of a description. An edit is a run of tokens on one line that changed.

use std::cell::OnceCell;
use std::ops::Range;
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag};
use td_source::{File, SourceMap, Span};
use td_syntax::{Piece, PieceKind};

use crate::Both;
use crate::meaning::{Print, join, of_text};

/// After this, the difference of two files need not be the shortest.
const PATIENCE: Duration = Duration::from_secs(5);

/// A place in one of the two descriptions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cause {
    pub is_in_old: bool,
    pub span: Span,
}

pub struct Edit<'r> {
    /// Positions among the tokens of the file.
    pub tokens: Range<usize>,
    pub cause: Cause,
    /// The same for edits that have no unchanged token between them.
    pub block: usize,
    pub owner: Owner<'r>,
    /// Whether its line only moved, or it follows the renaming of a class. That seldom changes a value.
    pub is_slight: bool,
}

/// The definition that a token is in.
#[derive(Clone, Copy, Default)]
pub struct Owner<'r> {
    pub name: Option<&'r str>,
    /// Whether it is in the list of template arguments.
    pub is_in_header: bool,
}

/// A file's tokens.
pub struct Tokens<'r> {
    pub spans: Vec<Span>,
    pub words: Vec<&'r str>,
    /// The position of each line's first, and then their number.
    starts: Vec<usize>,
    owners: OnceCell<Vec<Owner<'r>>>,
}

fn defines(word: &str) -> bool {
    matches!(word, "class" | "multiclass" | "defvar" | "defset" | "deftype")
}

impl<'r> Tokens<'r> {
    fn new(sources: &'r SourceMap, file: &File) -> Self {
        let is_token = |piece: &Piece| matches!(piece.kind, PieceKind::Token(_) | PieceKind::Directive);
        let span = |piece: Piece| Span { start: file.start + piece.start, end: file.start + piece.end };
        let spans = td_syntax::pieces(&file.text).into_iter().filter(is_token).map(span).collect_vec();
        let gap = |at: usize| sources.text(Span { start: spans[at - 1].start, end: spans[at].start });
        let starts =
            (0..=spans.len()).filter(|&at| at == 0 || at == spans.len() || gap(at).contains('\n')).collect();
        Tokens {
            words: spans.iter().map(|&span| sources.text(span)).collect(),
            starts,
            spans,
            owners: OnceCell::new(),
        }
    }

    fn line_of(&self, token: usize) -> usize {
        self.starts.partition_point(|&start| start <= token) - 1
    }

    fn starts_line(&self, token: usize) -> bool {
        self.starts.binary_search(&token).is_ok()
    }

    fn line_prints(&self) -> Vec<Print> {
        let print = |(&start, &end): (&usize, &usize)| {
            self.words[start..end].iter().map(|word| of_text(word)).fold(0, join)
        };
        self.starts.iter().tuple_windows().map(print).collect()
    }

    fn by_line(&self, tokens: &Range<usize>) -> Vec<Range<usize>> {
        let inner =
            self.starts[self.line_of(tokens.start) + 1..].iter().copied().take_while(|&at| at < tokens.end);
        [tokens.start]
            .into_iter()
            .chain(inner)
            .chain([tokens.end])
            .tuple_windows()
            .map(|(a, b)| a..b)
            .collect()
    }

    fn find_owners(&self) -> Vec<Owner<'r>> {
        let (mut around, mut name, mut angles) = (Vec::new(), None, 0);
        let word = |at: usize| self.words.get(at).copied().unwrap_or_default();
        let owner = |at: usize| {
            match word(at) {
                "def" if word(at + 1) == ":" => name = around.last().copied().flatten(),
                "defm" | "foreach" => name = around.last().copied().flatten(),
                "let" if around.is_empty() => name = None,
                keyword if defines(keyword) || keyword == "def" => name = Some(word(at + 1)),
                "{" => around.push(name),
                "}" => name = around.pop().flatten(),
                "<" if angles > 0 || defines(word(at.wrapping_sub(2))) => angles += 1,
                ">" if angles > 0 => angles -= 1,
                _ => {}
            }
            let owner = Owner { name, is_in_header: angles > 0 };
            if word(at) == ";" {
                name = around.last().copied().flatten();
            }
            owner
        };
        (0..=self.words.len()).map(owner).collect()
    }
}

/// The text of one of the two descriptions.
pub struct Text<'r> {
    pub sources: &'r SourceMap,
    pub is_old: bool,
    /// By file.
    tokens: Vec<OnceCell<Tokens<'r>>>,
    pub edits: Vec<Vec<Edit<'r>>>,
}

impl<'r> Text<'r> {
    fn new(sources: &'r SourceMap, is_old: bool) -> Self {
        let (tokens, edits) = sources.files().iter().map(|_| Default::default()).unzip();
        Text { sources, is_old, tokens, edits }
    }

    pub fn tokens(&self, file: usize) -> &Tokens<'r> {
        self.tokens[file].get_or_init(|| Tokens::new(self.sources, &self.sources.files()[file]))
    }

    fn at(&self, file: usize, token: usize) -> Cause {
        Cause { is_in_old: self.is_old, span: self.tokens(file).spans[token] }
    }

    fn add(&mut self, file: usize, tokens: Range<usize>, cause: Cause, block: usize, is_slight: bool) {
        let all = self.tokens(file);
        let owner = all.owners.get_or_init(|| all.find_owners())[tokens.start];
        self.edits[file].push(Edit { tokens, cause, block, owner, is_slight });
    }
}

/// For each new file, the old one that it was: of those with its name, the one whose path ends most like its own.
fn counterparts(files: Both<&[File]>) -> Vec<Option<usize>> {
    let mut by_name = files.old.iter().map(File::name).zip(0..).skip(1).into_group_map();
    let likeness = |a: &File, b: &File| {
        a.path().bytes().rev().zip(b.path().bytes().rev()).take_while(|(a, b)| a == b).count()
    };
    let included = files.new.iter().skip(1).map(|file| {
        let left = by_name.get_mut(file.name())?;
        let best =
            left.iter().position_min_by_key(|&&old| std::cmp::Reverse(likeness(&files.old[old], file)))?;
        Some(left.remove(best))
    });
    std::iter::once(Some(0)).chain(included).collect()
}

/// Two versions of a file.
struct Revision {
    files: Both<usize>,
    lines: Both<Vec<Print>>,
    /// The tokens that went, and those that came in their place.
    blocks: Vec<Both<Range<usize>>>,
}

impl Revision {
    /// Lines are matched first, since statements that look alike would be matched a few tokens off.
    fn new(
        texts: Both<&Text>,
        files: Both<usize>,
        deadline: Instant,
        edited: &mut Both<FxHashSet<Print>>,
    ) -> Self {
        let tokens = Both { old: texts.old.tokens(files.old), new: texts.new.tokens(files.new) };
        let (lines, mut blocks) = (tokens.map(Tokens::line_prints), Vec::new());
        let steps = similar::capture_diff_slices_deadline(
            Algorithm::Patience,
            &lines.old,
            &lines.new,
            Some(deadline),
        );
        for step in steps.iter().filter(|step| step.tag() != DiffTag::Equal) {
            edited.old.extend(&lines.old[step.old_range()]);
            edited.new.extend(&lines.new[step.new_range()]);
            let ranges = tokens.zip(Both { old: step.old_range(), new: step.new_range() });
            let Both { old, new } = ranges.map(|(its, lines)| its.starts[lines.start]..its.starts[lines.end]);
            let (was, is) = (&tokens.old.words[old.clone()], &tokens.new.words[new.clone()]);
            let steps = similar::capture_diff_slices_deadline(Algorithm::Patience, was, is, Some(deadline));
            let shifted = |range: Range<usize>, by: usize| range.start + by..range.end + by;
            let changes = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
            blocks.extend(changes.map(|it| Both {
                old: shifted(it.old_range(), old.start),
                new: shifted(it.new_range(), new.start),
            }));
        }
        Revision { files, lines, blocks }
    }

    /// The two words, if the block replaces one by another.
    fn replacement<'r>(&self, texts: Both<&Text<'r>>, block: &Both<Range<usize>>) -> Option<[&'r str; 2]> {
        let words = texts
            .zip(self.files)
            .zip(block.clone())
            .map(|((text, file), range)| &text.tokens(file).words[range]);
        Some([*words.old.iter().exactly_one().ok()?, *words.new.iter().exactly_one().ok()?])
    }

    /// What to blame for each line of the tokens that went: the new text, if some of that line is left.
    fn causes_of_old(
        &self,
        texts: Both<&Text>,
        block: &Both<Range<usize>>,
        runs: &Both<Vec<Range<usize>>>,
    ) -> Vec<Cause> {
        let (old, Both { old: was, new: is }) = (texts.old.tokens(self.files.old), block);
        let cause = |(index, run): (usize, &Range<usize>)| {
            let (stays_before, stays_after) = (!old.starts_line(run.start), !old.starts_line(run.end));
            let written = match is.is_empty() {
                false if runs.old.len() == runs.new.len() => Some(runs.new[index].start),
                false => (was.is_empty() || stays_before).then_some(is.start),
                true if stays_before => is.start.checked_sub(1),
                true => stays_after.then_some(is.start),
            };
            let written = written.filter(|&token| token < texts.new.tokens(self.files.new).spans.len());
            written.map_or_else(
                || texts.old.at(self.files.old, run.start),
                |token| texts.new.at(self.files.new, token),
            )
        };
        runs.old.iter().enumerate().map(cause).collect()
    }
}

pub fn compare<'r>(sources: Both<&'r SourceMap>) -> Both<Text<'r>> {
    let mut texts = Both { old: Text::new(sources.old, true), new: Text::new(sources.new, false) };
    let (files, deadline) = (sources.map(SourceMap::files), Instant::now() + PATIENCE);
    let (earlier, mut edited) = (counterparts(files), files.map(|_| FxHashSet::default()));
    let pairs = earlier.iter().zip(0..).filter_map(|(&old, new)| Some(Both { old: old?, new }));
    let pairs = pairs.filter(|it: &Both<usize>| files.old[it.old].text != files.new[it.new].text);
    let revisions =
        pairs.map(|pair| Revision::new(texts.as_ref(), pair, deadline, &mut edited)).collect_vec();
    let unpaired = Both {
        old: (0..files.old.len()).filter(|&file| !earlier.contains(&Some(file))).collect_vec(),
        new: earlier.iter().positions(Option::is_none).collect(),
    };
    let unpaired = texts.as_ref().zip(unpaired).map(|(text, files)| {
        files.into_iter().map(|file| (file, text.tokens(file).line_prints())).collect_vec()
    });
    edited.old.extend(unpaired.old.iter().flat_map(|(_, lines)| lines));
    edited.new.extend(unpaired.new.iter().flat_map(|(_, lines)| lines));

    let blocks =
        || revisions.iter().flat_map(|revision| revision.blocks.iter().map(move |block| (revision, block)));
    let follows_keyword = |&(revision, block): &(&Revision, &Both<Range<usize>>)| {
        texts.new.tokens(revision.files.new).words[..block.new.start].last().is_some_and(|word| defines(word))
    };
    let renamings: FxHashSet<_> = blocks()
        .filter(follows_keyword)
        .filter_map(|(revision, block)| revision.replacement(texts.as_ref(), block))
        .collect();
    for (number, (revision, block)) in blocks().enumerate() {
        let Revision { files, lines, .. } = revision;
        let is_renaming =
            revision.replacement(texts.as_ref(), block).is_some_and(|it| renamings.contains(&it));
        let tokens = Both { old: texts.old.tokens(files.old), new: texts.new.tokens(files.new) };
        let runs = Both { old: tokens.old.by_line(&block.old), new: tokens.new.by_line(&block.new) };
        let has_moved = |tokens: &Tokens, lines: &[Print], others: &FxHashSet<Print>, run: &Range<usize>| {
            (!run.is_empty()).then(|| is_renaming || others.contains(&lines[tokens.line_of(run.start)]))
        };
        let old_moved =
            runs.old.iter().map(|run| has_moved(tokens.old, &lines.old, &edited.new, run)).collect_vec();
        let new_moved =
            runs.new.iter().map(|run| has_moved(tokens.new, &lines.new, &edited.old, run)).collect_vec();
        let all_moved = old_moved.iter().chain(&new_moved).flatten().all(|&it| it);
        let causes = revision.causes_of_old(texts.as_ref(), block, &runs);
        for (run, moved) in runs.new.into_iter().zip(new_moved) {
            let cause = if run.is_empty() { causes[0] } else { texts.new.at(files.new, run.start) };
            texts.new.add(files.new, run, cause, number, moved.unwrap_or(all_moved));
        }
        for ((run, moved), cause) in runs.old.into_iter().zip(old_moved).zip(causes) {
            texts.old.add(files.old, run, cause, number, moved.unwrap_or(all_moved));
        }
    }

    // A file that came or went is a part of its `include`, unless most of it moved.
    let mut number = blocks().count();
    for (text, files, others) in
        [(&mut texts.old, unpaired.old, &edited.new), (&mut texts.new, unpaired.new, &edited.old)]
    {
        for (file, lines) in files {
            if 2 * lines.iter().filter(|line| others.contains(line)).count() > lines.len() {
                for (line, print) in lines.iter().enumerate() {
                    let run = text.tokens(file).starts[line]..text.tokens(file).starts[line + 1];
                    text.add(file, run.clone(), text.at(file, run.start), number, others.contains(print));
                    number += usize::from(others.contains(print));
                }
                number += 1;
            }
        }
    }
    texts
}
