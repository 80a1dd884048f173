//! Warnings about patterns that were skipped, and about rules that no test has used.

use std::cmp::Reverse;

use gen_api::Job;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use td_records::{Record, Records};
use td_source::{Diagnostic, Result};

use super::rejection::Skip;

pub struct Report<'o, 'r> {
    records: &'r Records,
    out: &'o mut Vec<Diagnostic>,
    /// How many patterns were skipped for each reason; `None` if that is not wanted.
    counts: Option<IndexMap<&'static str, usize>>,
    /// The rules that the coverage file lists, if there is one.
    covered: Option<FxHashSet<u64>>,
}

impl<'o, 'r> Report<'o, 'r> {
    pub fn new(job: &Job<'_, 'r>, out: &'o mut Vec<Diagnostic>) -> Result<Self> {
        let path = &job.options.gisel_coverage_file;
        let covered = if path.is_empty() { None } else { covered_rules(job, path, out)? };
        Ok(Report {
            records: job.records,
            out,
            counts: job.options.warn_on_skipped_patterns.then(IndexMap::new),
            covered,
        })
    }

    pub fn imported(&mut self, record: Record, number: u32) {
        if self.covered.as_ref().is_some_and(|covered| !covered.contains(&number.into())) {
            self.out.push(
                record.warning(format!("no test has used rule {number}, which comes from this pattern")),
            );
        }
    }

    pub fn skipped(&mut self, record: Record, Skip { reason, subject }: Skip) {
        let Some(counts) = &mut self.counts else { return };
        *counts.entry(reason).or_default() += 1;
        let subject = subject.map(|id| format!(" (`{}`)", self.records.record(id))).unwrap_or_default();
        let warning = record.warning(format!("GlobalISel skips this pattern: {reason}{subject}"));
        if self.out.last() != Some(&warning) {
            self.out.push(warning);
        }
    }

    /// `total` counts each variant of a pattern, and each copy for a hardware mode.
    pub fn finish(self, total: usize) {
        let Some(mut counts) = self.counts.filter(|counts| !counts.is_empty()) else { return };
        counts.sort_by_key(|_, &count| Reverse(count));
        let summary = Diagnostic::warning(
            None,
            format!("GlobalISel skips {} of {total} patterns", counts.values().sum::<usize>()),
        );
        self.out.push(
            counts
                .iter()
                .fold(summary, |summary, (reason, count)| summary.note(None, format!("{count}: {reason}"))),
        );
    }
}

/// `None` if there is no such file, as in a build whose tests have yet to run.
fn covered_rules(job: &Job, path: &str, out: &mut Vec<Diagnostic>) -> Result<Option<FxHashSet<u64>>> {
    let problem = match job.files.find(path) {
        Ok(None) => {
            let message = format!("the coverage file `{path}` does not exist, so it is ignored");
            out.push(Diagnostic::warning(None, message));
            return Ok(None);
        }
        Ok(Some(file)) => match read_coverage(&file.bytes, job.models.target()?.name) {
            Some(covered) => return Ok(Some(covered)),
            None => "is cut short, or is not one that a selector wrote",
        },
        Err(_) => "cannot be read",
    };
    let error = job.records.error(format!("the coverage file `{path}` {problem}"));
    out.push(Diagnostic::correction("damaged-coverage-file", error.span));
    Err(error.into())
}

/// The file is a series of sections: a target's name, a zero byte, and 64-bit rule numbers up to one with all bits set.
fn read_coverage(mut bytes: &[u8], target: &str) -> Option<FxHashSet<u64>> {
    let mut covered = FxHashSet::default();
    while !bytes.is_empty() {
        let (name, rest) = bytes.split_at(bytes.iter().position(|&byte| byte == 0)?);
        if name.is_empty() || !name.iter().all(u8::is_ascii_graphic) {
            return None;
        }
        bytes = &rest[1..];
        loop {
            let (&number, rest) = bytes.split_first_chunk()?;
            bytes = rest;
            match u64::from_ne_bytes(number) {
                u64::MAX => break,
                // The table gives a rule's number four bytes.
                number if number > u32::MAX.into() => return None,
                number => covered.extend((name == target.as_bytes()).then_some(number)),
            }
        }
    }
    Some(covered)
}

#[cfg(test)]
mod tests {
    use super::read_coverage;

    #[test]
    fn reads_the_sections_of_one_target() {
        let section =
            |name: &str, number: u64| [name.as_bytes(), &[0], &number.to_ne_bytes(), &[255; 8]].concat();
        let file = [section("Wren", 3), section("Other", 4), section("Wren", 5)].concat();
        assert_eq!(read_coverage(&file, "Wren"), Some([3, 5].into_iter().collect()));
        assert_eq!(read_coverage(&file[..file.len() - 1], "Wren"), None);
    }
}
