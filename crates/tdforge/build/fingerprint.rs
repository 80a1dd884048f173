//! Fingerprints this build, so that the cache never reads an entry that another build wrote.

use std::path::Path;
use std::{env, fs, io};

use xxhash_rust::xxh3::Xxh3;

fn add(path: &Path, hash: &mut Xxh3) -> io::Result<()> {
    if !path.is_dir() {
        hash.update(&fs::read(path)?);
        return Ok(());
    }
    let mut children = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    children.sort();
    children.iter().try_for_each(|child| add(child, hash))
}

pub fn export() -> io::Result<()> {
    let mut hash = Xxh3::new();
    // Whatever decides what an entry holds or how it is laid out.
    for path in
        ["../source/src", "../syntax/src", "../records/src", "../eval/src", "src/cache", "../../Cargo.lock"]
    {
        println!("cargo::rerun-if-changed={path}");
        add(Path::new(path), &mut hash)?;
    }
    hash.update(env::var("TARGET").unwrap_or_default().as_bytes());
    println!("cargo::rustc-env=TDFORGE_BUILD={:032x}", hash.digest128());
    Ok(())
}
