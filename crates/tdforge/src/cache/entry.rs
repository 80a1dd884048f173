//! One entry: the records and diagnostics, and every file lookup that they came from.
//!
//! An entry is the encoded [`Inputs`], the diagnostics and the records, then a checksum of all that and of
//! the key. The source text is not stored, since it must be read anyway to check the entry.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use eval::Evaluated;
use records::Records;
use serde::{Deserialize, Serialize};
use source::{FileSystem, Found, SourceMap, Span, text};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

#[derive(Serialize, Deserialize)]
struct Lookup {
    name: String,
    path: String,
    content: u128,
}

#[derive(Serialize, Deserialize)]
struct Inputs {
    main: u128,
    /// One for each source file after the first.
    lookups: Vec<(Lookup, Option<Span>)>,
}

/// Notes what each lookup found.
pub struct Recorder<'a> {
    files: &'a dyn FileSystem,
    main: u128,
    lookups: Mutex<Vec<Lookup>>,
}

impl<'a> Recorder<'a> {
    pub fn new(main: &Found, files: &'a dyn FileSystem) -> Self {
        Recorder { files, main: xxh3_128(&main.bytes), lookups: Mutex::default() }
    }
}

impl FileSystem for Recorder<'_> {
    fn find(&self, name: &str) -> io::Result<Option<Found>> {
        let found = self.files.find(name)?;
        let lookup = |found: &Found| Lookup {
            name: name.into(),
            path: found.path.clone(),
            content: xxh3_128(&found.bytes),
        };
        self.lookups.lock().unwrap_or_else(PoisonError::into_inner).extend(found.as_ref().map(lookup));
        Ok(found)
    }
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

pub fn save(path: &Path, key: u128, recorder: Recorder, evaluated: &Evaluated) -> io::Result<()> {
    // An error may come from a file that is missing or unreadable, which the lookups do not cover.
    if evaluated.failed() {
        return Err(io::Error::other("the description has errors"));
    }
    let places = evaluated.records.sources().files()[1..].iter().map(|file| file.included_at);
    let lookups = recorder.lookups.into_inner().unwrap_or_else(PoisonError::into_inner);
    let inputs = Inputs { main: recorder.main, lookups: lookups.into_iter().zip(places).collect() };
    let out = BufWriter::with_capacity(1 << 18, Checksummed(File::create(path)?, checksum_for(key)));
    let out = postcard::to_io(&(inputs, &evaluated.diagnostics, evaluated.records.store()), out)
        .map_err(io::Error::other)?;
    let Checksummed(mut file, checksum) = out.into_inner()?;
    file.write_all(&checksum.digest128().to_le_bytes())
}

/// The sources, if every lookup still finds the same file with the same content.
fn replay(inputs: Inputs, main: &Found, files: &dyn FileSystem) -> Option<SourceMap> {
    let mut sources = SourceMap::default();
    (xxh3_128(&main.bytes) == inputs.main).then_some(())?;
    sources.add(main.path.clone(), text::of_file(main.bytes.clone()).ok()?, None);
    for (lookup, included_at) in inputs.lookups {
        let found = files.find(&lookup.name).ok()??;
        (found.path == lookup.path && xxh3_128(&found.bytes) == lookup.content).then_some(())?;
        sources.add(found.path, text::of_file(found.bytes).ok()?, included_at);
    }
    Some(sources)
}

pub fn load(path: &Path, key: u128, main: &Found, files: &dyn FileSystem) -> Option<Evaluated> {
    let file = File::open(path).ok()?;
    // SAFETY: an entry is never changed in place, only replaced by renaming or removed, and the mapping
    // ends with this function.
    let mapped = unsafe { memmap2::Mmap::map(&file) }.ok()?;
    let (body, expected) = mapped.split_last_chunk()?;
    let mut checksum = checksum_for(key);
    checksum.update(body);
    (checksum.digest128().to_le_bytes() == *expected).then_some(())?;
    let (inputs, rest) = postcard::take_from_bytes(body).ok()?;
    let sources = replay(inputs, main, files)?;
    let (diagnostics, store) = postcard::from_bytes(rest).ok()?;
    Some(Evaluated { records: Records::new(store, sources), diagnostics, provenance: None })
}
