//! Answering standard input line by line, for a file of millions and for a person who waits for each answer.

use std::io::{ErrorKind, Read, Write};

use rustc_hash::FxHashMap;
use td_source::{Error, Result, text};

use crate::report::Status;

const LONGEST_LINE: usize = 1 << 20;

#[derive(Default)]
pub struct Answers {
    pending: String,
    has_failed: bool,
}

impl Answers {
    /// Where to write an answer.
    pub fn success(&mut self) -> &mut String {
        &mut self.pending
    }

    /// Where to write one that makes the run fail.
    pub fn failure(&mut self) -> &mut String {
        self.has_failed = true;
        &mut self.pending
    }

    /// False if nobody reads any more.
    pub fn flush(&mut self) -> Result<bool> {
        let mut sink = std::io::stdout().lock();
        let written = sink.write_all(&text::to_bytes(&self.pending)).and_then(|()| sink.flush());
        self.pending.clear();
        match written {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Error::unplaced(format!("cannot write to standard output: {error}")))
            }
            _ => Ok(written.is_ok()),
        }
    }

    pub fn finish(mut self) -> Result<Status> {
        self.flush()?;
        Ok(if self.has_failed { Status::Failed } else { Status::Succeeded })
    }

    /// An answer must depend on nothing but its line. Code repeats
    /// itself, so those to the first few thousand different lines are kept.
    pub fn for_each_new_line(&mut self, mut answer: impl FnMut(&str, &mut Self) -> Result<()>) -> Result<()> {
        const MOST_KEPT: usize = 1 << 14;
        const LONGEST_KEPT: usize = 64;
        let mut known = FxHashMap::<Box<str>, Box<str>>::default();
        self.for_each_line(|line, this| {
            if let Some(text) = known.get(line) {
                this.pending.push_str(text);
                return Ok(());
            }
            let start = this.pending.len();
            answer(line, this)?;
            if known.len() < MOST_KEPT && line.len() <= LONGEST_KEPT {
                known.insert(line.into(), this.pending[start..].into());
            }
            Ok(())
        })
    }

    fn for_each_line(&mut self, mut answer: impl FnMut(&str, &mut Self) -> Result<()>) -> Result<()> {
        const BLOCK: usize = 1 << 14;
        let (mut input, mut bytes) = (std::io::stdin().lock(), Vec::new());
        let unreadable = |problem: &str| Error::unplaced(format!("cannot read standard input: {problem}"));
        // The answers go out before each read, since that may wait.
        while self.flush()? {
            let start = bytes.len();
            bytes.resize(start + BLOCK, 0);
            let count = input.read(&mut bytes[start..]).map_err(|error| unreadable(&error.to_string()))?;
            bytes.truncate(start + count);
            if bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") {
                return Err(unreadable("it is in UTF-16; save it as UTF-8"));
            } else if bytes[start..].contains(&0) {
                return Err(unreadable("it is not text; `decode --binary -` takes raw bytes"));
            }
            let last = bytes[start..].iter().rposition(|&byte| byte == b'\n');
            let end = if count == 0 { bytes.len() } else { last.map_or(0, |at| start + at + 1) };
            if end == 0 && bytes.len() > LONGEST_LINE {
                return Err(unreadable("a line has more than 1 MiB"));
            }
            let mut text = str::from_utf8(&bytes[..end])
                .map_or_else(|_| String::from_utf8_lossy(&bytes[..end]), Into::into);
            if text.contains('\r') {
                text = text.replace("\r\n", "\n").replace('\r', "\n").into();
            }
            text.split_terminator('\n').try_for_each(|line| answer(line, self))?;
            bytes.drain(..end);
            if count == 0 {
                break;
            }
        }
        Ok(())
    }
}
