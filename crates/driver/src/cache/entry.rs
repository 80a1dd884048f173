//! One entry: the records and diagnostics, and every file lookup that they came from.
//!
//! An entry is the encoded [`Inputs`], the diagnostics and the records, then a checksum of all that and of
//! the key. The source text is not stored, since it must be read anyway to check the entry.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use td_eval::Evaluated;
use td_records::Records;
use td_source::{FileSystem, Found, SourceMap, Span, text};
use xxhash_rust::xxh3::Xxh3;

use crate::lookups::{Lookup, Lookups};

#[derive(Serialize, Deserialize)]
struct Inputs {
    /// A hash of the main file.
    main: u128,
    lookups: Vec<Lookup>,
    /// For each lookup that found a file, its `include`.
    includes: Vec<Option<Span>>,
}

fn checksum_for(key: u128) -> Xxh3 {
    let mut checksum = Xxh3::new();
    checksum.update(&key.to_le_bytes());
    checksum
}

struct Checksummed(File, Xxh3);

impl Write for Checksummed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|written| self.1.update(&bytes[..*written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

pub fn save(path: &Path, key: u128, main: u128, lookups: &[Lookup], evaluated: &Evaluated) -> io::Result<()> {
    // An error may come from a file that is unreadable, which the lookups do not cover.
    if evaluated.failed() {
        return Err(io::Error::other("the description has errors"));
    }
    let includes = evaluated.records.sources().files()[1..].iter().map(|file| file.included_at).collect();
    let inputs = Inputs { main, lookups: lookups.to_vec(), includes };
    let out = BufWriter::with_capacity(1 << 18, Checksummed(File::create(path)?, checksum_for(key)));
    let out = postcard::to_io(&(inputs, &evaluated.diagnostics, evaluated.records.store()), out)
        .map_err(io::Error::other)?;
    let Checksummed(mut file, checksum) = out.into_inner()?;
    file.write_all(&checksum.digest128().to_le_bytes())
}

/// The sources, if every lookup still has the same outcome.
fn replay(inputs: Inputs, (main, hash): (&Found, u128), lookups: &Lookups) -> Option<SourceMap> {
    let (mut sources, mut includes) = (SourceMap::default(), inputs.includes.into_iter());
    (hash == inputs.main).then_some(())?;
    sources.add(main.path.clone(), text::of_file(main.bytes.clone()).ok()?, None);
    for earlier in inputs.lookups {
        let found = lookups.find(&earlier.name).ok()?;
        (lookups.made().last() == Some(&earlier)).then_some(())?;
        if let Some(found) = found {
            sources.add(found.path, text::of_file(found.bytes).ok()?, includes.next()?);
        }
    }
    Some(sources)
}

/// `main` comes with its hash.
pub fn load(path: &Path, key: u128, main: (&Found, u128), lookups: &Lookups) -> Option<Evaluated> {
    let file = File::open(path).ok()?;
    // SAFETY: an entry is never changed in place, only replaced by renaming or removed, and the mapping
    // ends with this function.
    let mapped = unsafe { memmap2::Mmap::map(&file) }.ok()?;
    let (body, expected) = mapped.split_last_chunk()?;
    let mut checksum = checksum_for(key);
    checksum.update(body);
    (checksum.digest128().to_le_bytes() == *expected).then_some(())?;
    let (inputs, rest) = postcard::take_from_bytes(body).ok()?;
    let sources = replay(inputs, main, lookups)?;
    let (diagnostics, store) = postcard::from_bytes(rest).ok()?;
    Some(Evaluated { records: Records::new(store, sources), diagnostics, provenance: Default::default() })
}
