//! Builds in each file of `notes/`, under the name of its target.

use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=notes");
    let mut paths =
        fs::read_dir("notes")?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    let mut rows = String::new();
    for path in &paths {
        if let Some(target) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".notes.toml")) {
            writeln!(rows, "({target:?}, {:?}),", fs::read_to_string(path)?)?;
        }
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("notes.rs"), format!("&[{rows}]"))?)
}
