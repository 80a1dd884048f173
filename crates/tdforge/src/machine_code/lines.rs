//! Answering standard input line by line, for a file of millions and for a person who waits for each answer.

use std::io::{BufRead, BufReader, ErrorKind, Read, Write};

use td_source::{Error, Result, text};

use crate::report::Status;

const LONGEST_LINE: u64 = 1 << 20;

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

    pub fn for_each_line(&mut self, mut answer: impl FnMut(&str, &mut Self) -> Result<()>) -> Result<()> {
        let (mut input, mut line) = (BufReader::with_capacity(1 << 14, std::io::stdin().lock()), Vec::new());
        let unreadable = |problem: &str| Error::unplaced(format!("cannot read standard input: {problem}"));
        loop {
            // Before a read that may wait.
            if !input.buffer().contains(&b'\n') && !self.flush()? {
                return Ok(());
            }
            line.clear();
            let length = input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line);
            let problem = match length.map_err(|error| unreadable(&error.to_string()))? as u64 {
                0 => return Ok(()),
                LONGEST_LINE => "a line has more than 1 MiB",
                _ if line.starts_with(b"\xff\xfe") || line.starts_with(b"\xfe\xff") => {
                    "it is in UTF-16; save it as UTF-8"
                }
                _ if line.contains(&0) => "it is not text; `decode --binary -` takes raw bytes",
                _ => "",
            };
            if !problem.is_empty() {
                return self.flush().and(Err(unreadable(problem)));
            }
            let text = str::from_utf8(&line).map_or_else(|_| String::from_utf8_lossy(&line), Into::into);
            text.trim_end_matches(['\n', '\r']).split('\r').try_for_each(|line| answer(line, self))?;
        }
    }
}
