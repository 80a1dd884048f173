//! `tdforge cache`.

use driver::cache::{Folder, Usage};
use indicatif::HumanBytes;
use td_source::Result;

use crate::report::{Status, print};

#[derive(clap::Args)]
pub struct Arguments {
    /// Remove every entry
    #[arg(long)]
    clear: bool,
}

pub fn run(arguments: &Arguments) -> Result<Status> {
    let Some(folder) = Folder::from_environment()? else {
        return Ok(print("The cache is off. Set TDFORGE_CACHE to a folder to turn it on.\n"));
    };
    if arguments.clear {
        folder.clear()?;
    }
    let Usage { entries, bytes } = folder.usage();
    let (path, size, limit) = (folder.path.display(), HumanBytes(bytes), HumanBytes(folder.limit));
    Ok(print(&format!("folder:  {path}\nentries: {entries}\nsize:    {size} of {limit}\n")))
}
