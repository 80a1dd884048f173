//! `tdforge cache`.

use std::path::PathBuf;

use driver::cache::{Counts, Folder, Usage};
use indicatif::HumanBytes;
use td_source::{Error, Result};

use crate::report::{Status, print};

#[derive(clap::Args)]
pub struct Arguments {
    /// A CMake build folder, or a folder inside one
    #[arg(default_value = ".")]
    build_dir: PathBuf,
    /// Remove every entry, and start counting again
    #[arg(long)]
    clear: bool,
}

const OFF: &str = "The cache is off. It is on inside a CMake build folder of yours, unless TDFORGE_CACHE is empty.\n\
    Name such a folder, or set TDFORGE_CACHE to a folder for the cache.\n";

pub fn run(arguments: &Arguments) -> Result<Status> {
    if !arguments.build_dir.is_dir() {
        return Err(Error::unplaced(format!("`{}` is not a folder", arguments.build_dir.display())));
    }
    let Some(folder) = Folder::find(Some(&arguments.build_dir))? else { return Ok(print(OFF)) };
    if arguments.clear {
        folder.clear()?;
    }
    let Usage { entries, bytes, counts: Counts { hits, misses, record_hits, .. } } = folder.usage();
    let (path, size, limit) = (folder.path.display(), HumanBytes(bytes), HumanBytes(folder.limit));
    let (calls, share) = (hits + misses, 100 * hits / (hits + misses).max(1));
    Ok(print(&format!(
        "folder:  {path}\nentries: {entries}\nsize:    {size} of {limit}\n\
         hits:    {hits} of {calls} calls ({share}%)\nmisses:  {misses}, of which {record_hits} found their records\n"
    )))
}
