//! Putting the site of `browse` into a folder that may hold other things.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use driver::files::{from_os, to_path};
use driver::output::Transaction;
use llvm_model::Models;
use td_index::Index;
use td_source::{Error, Result};
use tools::site;

/// How the file starts; `None` if nothing has that name.
fn head(path: &Path) -> Option<String> {
    path.symlink_metadata().ok()?;
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(site::HEAD_BYTES).read_to_end(&mut bytes));
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// A source's path for the site, which must not tell where its author keeps things: from the working folder, or
/// else from the nearest of `roots`.
fn shown_path(path: &str, roots: &[PathBuf]) -> String {
    let given = to_path(path);
    if given.is_relative() && !given.components().any(|part| part == Component::ParentDir) {
        return path.into();
    }
    let real = given.canonicalize().unwrap_or(given);
    let below = |root: &Path| real.strip_prefix(root).ok().filter(|_| root.parent().is_some());
    let here = Path::new(".").canonicalize().ok().and_then(|here| below(&here));
    let nearest = || roots.iter().filter_map(|root| below(root)).min_by_key(|rest| rest.components().count());
    from_os(here.or_else(nearest).map(Path::as_os_str).or(real.file_name()).unwrap_or_default())
}

/// Returns the path of the page to open.
pub fn write(index: &Index, models: &Models, include_path: &[String], output: &str) -> Result<String> {
    let folder = to_path(output);
    let page = head(&folder.join(site::PAGE)).unwrap_or_default();
    let is_ours =
        |name: &str| head(&folder.join(name)).is_none_or(|head| site::is_own_file(name, &head, &page));
    let refuse_foreign = |name: &str| {
        let path = from_os(folder.join(name).as_os_str());
        if is_ours(name) {
            return Ok(path);
        }
        Err(Error::unplaced(format!(
            "`{path}` is not part of a tdforge site; move it, or choose another folder"
        )))
    };
    site::ASSETS.iter().try_for_each(|(name, _)| refuse_foreign(name).map(drop))?;
    let data = folder.join(site::DATA_FOLDER);
    fs::create_dir_all(&data)
        .map_err(|error| Error::unplaced(format!("cannot create `{output}`: {error}")))?;

    let main_folder =
        to_path(index.input_path()).canonicalize().ok().and_then(|main| Some(main.parent()?.to_owned()));
    let roots = include_path.iter().filter_map(|root| to_path(root).canonicalize().ok());
    let roots: Vec<PathBuf> = roots.chain(main_folder).collect();
    let (mut transaction, mut written) = (Transaction::default(), HashSet::new());
    let add = |name: &str, content: &str| {
        written.insert(name.to_owned());
        transaction.add(&refuse_foreign(name)?, content, true)
    };
    site::generate(
        index,
        models,
        crate::machine_code::opcode_maps(models),
        |path| shown_path(path, &roots),
        add,
    )?;
    transaction.commit()?;

    for entry in fs::read_dir(&data).into_iter().flatten().flatten() {
        let name = format!("{}/{}", site::DATA_FOLDER, from_os(&entry.file_name()));
        if !written.contains(&name) && is_ours(&name) {
            let stuck =
                |error| Error::unplaced(format!("cannot remove the earlier site's `{name}`: {error}"));
            fs::remove_file(entry.path()).map_err(stuck)?;
        }
    }
    Ok(from_os(folder.join(site::PAGE).as_os_str()))
}
