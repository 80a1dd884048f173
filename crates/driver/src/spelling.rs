//! Finding the file that a name written on macOS or Windows means.

use std::path::{Path, PathBuf};

use crate::files::from_os;

/// The name, from `folder`, of a file that differs from `name` only in case or in its separators.
pub(crate) fn other_spelling(folder: &Path, name: &str) -> Option<String> {
    let parts: Vec<&str> = name.split(['/', '\\']).collect();
    let root = if name.starts_with('/') { PathBuf::from("/") } else { Path::new(".").join(folder) };
    respell(&root, &parts).map(|parts| parts.into_iter().rev().collect::<Vec<_>>().join("/"))
}

/// The real spellings of `parts`, last first.
fn respell(path: &Path, parts: &[&str]) -> Option<Vec<String>> {
    let Some((&wanted, rest)) = parts.split_first() else { return path.is_file().then(Vec::new) };
    let mut spellings = match wanted {
        "" | "." | ".." => vec![wanted.to_owned()],
        _ => path.read_dir().ok()?.flatten().map(|entry| from_os(&entry.file_name())).collect(),
    };
    spellings.retain(|spelling| spelling.to_lowercase() == wanted.to_lowercase());
    spellings.sort();
    spellings.into_iter().find_map(|spelling| {
        let mut found = respell(&path.join(crate::files::to_path(&spelling)), rest)?;
        found.push(spelling);
        Some(found)
    })
}
