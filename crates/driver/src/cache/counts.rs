//! The small file in which calls count hits and misses, and the room that they have used.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Counts {
    /// Calls whose outputs were there.
    pub hits: u64,
    pub misses: u64,
    /// The misses that found their records.
    pub record_hits: u64,
    /// How much may be stored before the folder is measured again, and the limit that this is for.
    pub(super) room: u64,
    pub(super) limit: u64,
}

/// Zero if the file is new or damaged.
fn read_from(mut file: &File) -> Counts {
    let (mut counts, mut checksum) = (Counts::default(), [0; 8]);
    let read =
        file.read_exact(bytemuck::bytes_of_mut(&mut counts)).and_then(|()| file.read_exact(&mut checksum));
    if read.is_ok() && checksum == checksum_of(&counts) { counts } else { Counts::default() }
}

fn checksum_of(counts: &Counts) -> [u8; 8] {
    xxh3_64(bytemuck::bytes_of(counts)).to_le_bytes()
}

pub fn read(path: &Path) -> io::Result<Counts> {
    let file = File::open(path)?;
    file.lock_shared().map(|()| read_from(&file))
}

pub fn update(path: &Path, change: impl FnOnce(&mut Counts)) -> io::Result<()> {
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    file.lock()?;
    let mut counts = read_from(&file);
    change(&mut counts);
    file.rewind()?;
    file.write_all(&[bytemuck::bytes_of(&counts), &checksum_of(&counts)].concat())
}
