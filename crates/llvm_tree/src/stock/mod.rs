//! The files of each served release's llvm-tblgen: their hashes, and the actions that depend on them.
//!
//! `tools/stock_hashes` writes the tables. After its comments, a table has a line of versions. Each later line has
//! three columns between tabs: a path, its hashes in those versions, and its actions or `*`. A hash is a pair: that of
//! the bytes, which is quick to check, and that of the [compared](crate::fingerprint::compared) code.

use llvm_release::Release;
use xxhash_rust::xxh3::xxh3_128;

pub const LISTING: &str = "CMakeLists.txt";

#[derive(Clone, Copy)]
pub struct File {
    pub path: &'static str,
    hashes: &'static str,
    actions: &'static str,
}

impl File {
    pub fn serves(&self, action: &str) -> bool {
        self.actions == "*"
            || self.actions.contains(action) && self.actions.split(' ').any(|its| its == action)
    }

    /// `None` stands for a version that lacks the file.
    fn hashes(&self) -> impl Iterator<Item = Option<(u64, u64)>> {
        let number = |digits| u64::from_str_radix(digits, 16).ok();
        self.hashes
            .split(' ')
            .map(move |pair| pair.split_once(':').and_then(|(a, b)| number(a).zip(number(b))))
    }

    /// Takes a [`content_hash`].
    pub fn has_bytes(&self, hash: u128) -> bool {
        self.hashes().flatten().any(|(bytes, _)| bytes == hash as u64)
    }

    pub fn has_code(&self, fingerprint: u64) -> bool {
        self.hashes().flatten().any(|(_, code)| code == fingerprint)
    }

    pub fn is_in_every_version(&self) -> bool {
        self.hashes().all(|pair| pair.is_some())
    }
}

pub fn content_hash(bytes: &[u8]) -> u128 {
    xxh3_128(bytes)
}

fn lines(release: Release) -> impl Iterator<Item = &'static str> {
    let table = match release {
        Release::Llvm22 => include_str!("22.txt"),
        Release::Llvm23 => include_str!("23.txt"),
    };
    table.lines().filter(|line| !line.starts_with('#'))
}

/// The patch releases that were hashed.
pub fn versions(release: Release) -> impl Iterator<Item = &'static str> {
    lines(release).take(1).flat_map(str::split_whitespace)
}

pub fn files(release: Release) -> impl Iterator<Item = File> {
    lines(release).skip(1).filter_map(|line| {
        let (path, rest) = line.split_once('\t')?;
        rest.split_once('\t').map(|(hashes, actions)| File { path, hashes, actions })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_may_be_that_of_any_hashed_version() {
        let file = File { path: "", hashes: "1:a 2:b -", actions: "gen-a-b gen-c" };
        assert!(file.has_bytes(2) && file.has_code(0xA) && !file.has_bytes(0xA) && !file.has_code(1));
        assert!(!file.is_in_every_version() && file.serves("gen-c") && !file.serves("gen-a"));
    }

    #[test]
    fn every_release_has_the_files_that_no_include_names() {
        for release in Release::ALL {
            let serves = |name: &str, action| {
                files(release).any(|file| file.path.ends_with(name) && file.serves(action))
            };
            assert!(
                serves("/DAGISelMatcherOpt.cpp", "gen-dag-isel")
                    && serves("/CodeGenMapTable.cpp", "gen-instr-info")
            );
            assert!(serves("/TGParser.cpp", "gen-vt") && !serves("/InstrInfoEmitter.cpp", "gen-emitter"));
            for data in crate::data::DataFile::ALL {
                assert!(files(release).any(|file| file.path == data.path()), "{data:?}");
            }
        }
    }
}
