//! The files of one description, and places in them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

/// How many bytes all inclusions may have together.
pub const MAX_SOURCE_BYTES: usize = 256 << 20;
/// Past any root file, even one of stand-ins, so that descriptions with the same first includes have the same spans.
pub const INCLUDES_START: u32 = 4 * MAX_SOURCE_BYTES as u32 + 1;

/// A range of bytes. All files of a description share one range of offsets.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }
}

/// A file that was found and read.
#[derive(Clone)]
pub struct Found {
    /// The path that it was opened by.
    pub path: String,
    pub bytes: Vec<u8>,
}

/// How the core reads files. Whatever is read through it is an input, for depfiles and the cache.
pub trait FileSystem: Sync {
    /// Looks for `name` in the working folder, then along the include path. `Ok(None)`: it is nowhere.
    fn find(&self, name: &str) -> std::io::Result<Option<Found>>;

    /// For an error: the name of a file that macOS or Windows would have found for `name`.
    fn other_spelling(&self, _name: &str) -> Option<String> {
        None
    }
}

/// One inclusion of a file.
pub struct File {
    pub(crate) path: String,
    was_path_read: AtomicBool,
    pub text: Arc<String>,
    /// The offset of the first byte.
    pub start: u32,
    /// The `include` that brought it in.
    pub included_at: Option<Span>,
    line_starts: OnceLock<Vec<u32>>,
    /// How many characters start before each [`BLOCK`] of bytes.
    block_starts: OnceLock<Vec<usize>>,
}

/// In a line that is longer than this, columns are not counted from its start.
const BLOCK: usize = 1024;

fn characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

impl File {
    /// The path that it was opened by. Output that asks for it is right only for files in the same place.
    pub fn path(&self) -> &str {
        self.was_path_read.store(true, Ordering::Relaxed);
        &self.path
    }

    /// The last component of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit(std::path::is_separator).next().unwrap_or(&self.path)
    }

    /// Where each line starts in `text`. A line ends with LF, CRLF or CR.
    pub fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let starts = self.block_starts.get_or_init(|| {
            let ends = bytes.chunks(BLOCK).scan(0, |count, block| {
                *count += characters(block);
                Some(*count)
            });
            std::iter::once(0).chain(ends).collect()
        });
        starts[offset / BLOCK] + characters(&bytes[offset - offset % BLOCK..offset])
    }

    /// The text of a line, counted from 1, without its line end.
    pub fn line(&self, number: usize) -> &str {
        let starts = self.line_starts();
        let end = starts.get(number).map_or(self.text.len(), |&next| next as usize);
        self.text[starts[number - 1] as usize..end].trim_end_matches(['\n', '\r'])
    }
}

/// A place as people name it.
#[derive(Clone, Copy)]
pub struct Location<'a> {
    pub file: &'a File,
    /// Counted from 1.
    pub line: usize,
    /// Bytes of the line before the place.
    pub offset_in_line: usize,
}

impl Location<'_> {
    /// In characters, counted from 1.
    pub fn column(&self) -> usize {
        let line = self.file.line(self.line).as_bytes();
        let before = &line[..self.offset_in_line.min(line.len())];
        if before.len() <= BLOCK {
            return characters(before) + 1;
        }
        let start = self.file.line_starts()[self.line - 1] as usize;
        self.file.characters_before(start + before.len()) - self.file.characters_before(start) + 1
    }
}

/// Every file read, in the order of inclusion.
#[derive(Default)]
pub struct SourceMap {
    files: Vec<File>,
    bytes: usize,
}

impl SourceMap {
    /// The size of all inclusions together.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// The files together must stay within [`MAX_SOURCE_BYTES`].
    pub fn add(&mut self, path: String, text: String, included_at: Option<Span>) -> &File {
        let start = match &self.files[..] {
            [] => 0,
            [_] => INCLUDES_START,
            // One spare offset, so that a file's end is a place in it.
            [.., last] => last.start + last.text.len() as u32 + 1,
        };
        self.bytes += text.len();
        self.files.push(File {
            path,
            was_path_read: AtomicBool::new(false),
            text: Arc::new(text),
            start,
            included_at,
            line_starts: OnceLock::new(),
            block_starts: OnceLock::new(),
        });
        &self.files[self.files.len() - 1]
    }

    /// Whether anything but the printing of diagnostics has asked for a [`File::path`].
    pub fn was_a_path_read(&self) -> bool {
        self.files.iter().any(|file| file.was_path_read.load(Ordering::Relaxed))
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    /// The position in [`files`](Self::files) of the file that holds `span`.
    pub fn file_index(&self, span: Span) -> usize {
        self.files.partition_point(|file| file.start <= span.start) - 1
    }

    pub fn file_of(&self, span: Span) -> &File {
        &self.files[self.file_index(span)]
    }

    /// Where `span` starts.
    pub fn locate(&self, span: Span) -> Location<'_> {
        let file = self.file_of(span);
        let offset = span.start - file.start;
        let line = file.line_starts().partition_point(|&start| start <= offset);
        Location { file, line, offset_in_line: (offset - file.line_starts()[line - 1]) as usize }
    }

    /// The text under `span`; empty if it does not lie in one file.
    pub fn text(&self, span: Span) -> &str {
        let file = self.file_of(span);
        let range = (span.start - file.start) as usize..span.end.saturating_sub(file.start) as usize;
        file.text.get(range).unwrap_or("")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_included_file_has_the_same_spans_under_any_root() {
        let start_under = |root: &str| {
            let mut sources = SourceMap::default();
            sources.add("root".into(), root.into(), None);
            let start = sources.add("part".into(), "def A;".into(), None).start;
            assert_eq!(sources.text(Span { start: start + 4, end: start + 5 }), "A");
            start
        };
        assert_eq!(start_under(""), start_under("// A longer root."));
    }
}
