//! The bytes of one entry.
//!
//! The header's length, the header, a checksum, the payload's image, and a checksum of everything. Both checksums
//! cover the key too. The header is small, so an entry that does not apply costs next to nothing.

use std::io::{self, BufWriter, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use td_source::image::{ALIGNMENT, Image, Owner};
use twox_hash::XxHash3_128;

type Checksum = [u8; 16];

fn checksum(key: u128, bytes: &[u8]) -> Checksum {
    (XxHash3_128::oneshot(bytes) ^ key).to_le_bytes()
}

struct Checksummed<W>(W, XxHash3_128);

impl<W: Write> Write for Checksummed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|written| self.1.write(&bytes[..*written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Returns the checksum of everything.
pub fn write(
    out: &mut dyn Write,
    key: u128,
    header: &impl Serialize,
    payload: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<u128> {
    let mut header = postcard::to_stdvec(header).map_err(io::Error::other)?;
    header.resize(header.len().next_multiple_of(ALIGNMENT), 0);
    let mut out = Checksummed(BufWriter::new(out), XxHash3_128::new());
    out.write_all(&[&(header.len() as u64).to_le_bytes()[..], &header, &checksum(key, &header)].concat())?;
    payload(&mut out)?;
    let Checksummed(mut out, hasher) = out;
    let checksum = hasher.finish_128() ^ key;
    out.write_all(&checksum.to_le_bytes()).and_then(|()| out.flush()).map(|()| checksum)
}

/// An image whose checksum has yet to be compared.
pub struct Payload {
    bytes: Owner,
    key: u128,
    start: usize,
}

/// `None` if the header is damaged.
pub fn read<H: DeserializeOwned>(bytes: Owner, key: u128) -> Option<(H, Payload)> {
    let all = (*bytes).as_ref();
    let (length, rest) = all.split_first_chunk()?;
    let (header, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    let start = all.len() - rest.strip_prefix(&checksum(key, header))?.len();
    Some((postcard::from_bytes(header).ok()?, Payload { bytes, key, start }))
}

impl Payload {
    /// As it is written in the entry.
    pub fn checksum(&self) -> Option<u128> {
        (*self.bytes).as_ref().last_chunk().copied().map(u128::from_le_bytes)
    }

    /// `None` if the entry is damaged.
    pub fn check(&self) -> Option<Image> {
        let (body, expected) = (*self.bytes).as_ref().split_last_chunk()?;
        (checksum(self.key, body) == *expected)
            .then(|| Image::new(self.bytes.clone(), self.start..body.len()))
    }
}
