//! What the folders of a checkout say: where includes are found, who includes a file, and which files are roots.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use td_source::{FileSystem, Found, text};

use crate::Description;
use crate::files::{from_os, read, read_listing, to_path};

/// Outside a checkout, folders further up than this are someone else's.
const LOOSE_LEVELS: usize = 3;
/// The projects whose descriptions others include.
const LIBRARIES: [&str; 3] = ["llvm", "mlir", "clang"];

/// All paths here are absolute, and their folders have no links.
pub(super) struct Layout<'a> {
    given: &'a Description,
    given_folders: Vec<PathBuf>,
    /// By folder, the text of each of its `.td` files.
    texts: HashMap<PathBuf, Vec<(PathBuf, Vec<u8>)>>,
}

/// Notes the names that are asked for, and enters no file.
#[derive(Default)]
struct Names(Mutex<Vec<String>>);

impl FileSystem for Names {
    fn find(&self, name: &str) -> io::Result<Option<Found>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(name.into());
        Ok(Some(Found { path: name.into(), bytes: Vec::new() }))
    }
}

fn content(path: &Path) -> Option<Vec<u8>> {
    Some(read(from_os(path.is_file().then_some(path)?.as_os_str())).ok()?.bytes)
}

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    memchr::memmem::find(bytes, part).is_some()
}

fn entries(folder: &Path) -> Vec<std::fs::DirEntry> {
    folder.read_dir().into_iter().flatten().flatten().sorted_by_key(|entry| entry.file_name()).collect()
}

/// As `RISCV/RISCV.td` is.
pub(super) fn is_named_after_folder(file: &Path) -> bool {
    let names = file.file_stem().zip(file.parent().and_then(Path::file_name));
    names.is_some_and(|(stem, folder)| stem.eq_ignore_ascii_case(folder))
}

/// Whether the `CMakeLists.txt` beside the file hands it to TableGen.
pub(super) fn is_named_by_cmake(file: &Path) -> bool {
    let listing =
        read_listing(&from_os(file.with_file_name("CMakeLists.txt").as_os_str())).unwrap_or_default();
    let code = listing.lines().filter_map(|line| line.split('#').next());
    let words = code.flat_map(|line| line.split([' ', '\t', '(', ')', '"'])).filter(|word| !word.is_empty());
    words.tuple_windows().any(|(key, value)| {
        matches!(key, "LLVM_TARGET_DEFINITIONS" | "SOURCE") && to_path(value).file_name() == file.file_name()
    })
}

/// Whether the file has the guard of a header, which includes what it needs itself.
pub(super) fn has_guard(file: &Path) -> bool {
    let bytes = content(file).unwrap_or_default();
    let text = text::from_bytes(&bytes);
    let mut lines = text.lines().map(|line| line.trim_start_matches(['\u{feff}', ' ', '\t']));
    lines.find(|line| !line.is_empty() && !line.starts_with("//")).is_some_and(|it| it.starts_with("#ifndef"))
}

/// The folders that hold the file, from the nearest to the top of its checkout.
pub(super) fn enclosing(file: &Path) -> Vec<&Path> {
    let folders = || file.ancestors().skip(1);
    let is_top = |folder: &Path| folder.join("llvm/include").is_dir() || folder.join(".git").exists();
    let is_project = |folder: &Path| folder.join("include/llvm").is_dir();
    let top = folders().position(is_top).or_else(|| folders().position(is_project));
    folders().take(top.map_or(LOOSE_LEVELS, |top| top + 1)).collect()
}

/// Where a build is likely to look for what the file includes, the likeliest first.
pub fn likely_folders(file: &Path) -> Vec<PathBuf> {
    let enclosing = enclosing(file);
    let own = enclosing.iter().map(|folder| folder.join("include"));
    let others = enclosing.iter().flat_map(|top| LIBRARIES.map(|project| top.join(project).join("include")));
    let plain = || enclosing.iter().map(|folder| folder.to_path_buf());
    plain().take(1).chain(own).chain(others).chain(plain()).unique().filter(|it| it.is_dir()).collect()
}

/// Every folder of the project whose `include` folder holds the file.
pub(super) fn project_folders(file: &Path) -> Vec<PathBuf> {
    let include = enclosing(file).into_iter().rfind(|folder| folder.ends_with("include"));
    let project = include.and_then(Path::parent).into_iter();
    let mut folders: Vec<PathBuf> =
        project.flat_map(|it| ["include", "lib"].map(|part| it.join(part))).collect();
    let mut next = 0;
    while let Some(folder) = folders.get(next) {
        let inner = entries(folder).into_iter().filter(|it| it.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
        next += 1;
    }
    folders
}

impl<'a> Layout<'a> {
    pub fn new(given: &'a Description) -> Self {
        let given_folders =
            given.include_path.iter().filter_map(|it| to_path(it).canonicalize().ok()).collect();
        Layout { given, given_folders, texts: HashMap::new() }
    }

    fn included_names(&self, bytes: &[u8]) -> Vec<PathBuf> {
        let names = Names::default();
        if holds(bytes, b"include") {
            let (main, defines) = (Found { path: String::new(), bytes: bytes.into() }, &self.given.defines);
            td_syntax::follow_includes(td_syntax::Input {
                dialect: Default::default(),
                main,
                defines,
                files: &names,
            });
        }
        names
            .0
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
            .iter()
            .map(|name| to_path(name))
            .collect()
    }

    fn search_order(&self, file: &Path) -> Vec<PathBuf> {
        self.given_folders.iter().cloned().chain(likely_folders(file)).collect()
    }

    /// The folders that the root's includes need, beyond the given ones.
    pub fn include_path(&self, root: &Path) -> Vec<PathBuf> {
        let mut order = self.search_order(root);
        let (mut used, mut seen, mut waiting) = (BTreeSet::new(), BTreeSet::new(), vec![root.to_owned()]);
        while let Some(file) = waiting.pop() {
            order.extend(
                file.parent().filter(|it| !order.iter().any(|known| known == it)).map(Path::to_owned),
            );
            for name in self.included_names(&content(&file).unwrap_or_default()) {
                let place = order.iter().position(|folder| folder.join(&name).is_file());
                used.extend(place.filter(|&place| place >= self.given_folders.len() && name.is_relative()));
                let path = place.map_or(name.clone(), |place| order[place].join(&name)).canonicalize();
                waiting.extend(path.ok().filter(|path| seen.insert(path.clone())));
            }
        }
        used.into_iter().map(|place| order[place].clone()).collect()
    }

    /// The files of `folders` that include `file` themselves.
    pub fn includers(&mut self, file: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
        for folder in folders {
            self.texts.entry(folder.clone()).or_insert_with(|| {
                let paths = entries(folder).into_iter().map(|entry| entry.path());
                let descriptions = paths.filter(|path| path.extension().is_some_and(|it| it == "td"));
                descriptions.filter_map(|path| content(&path).map(|bytes| (path, bytes))).collect()
            });
        }
        let (real, own_name) = (file.canonicalize().ok(), file.file_name().unwrap_or_default());
        let includes_it = |(path, bytes): &&(PathBuf, Vec<u8>)| {
            let leads_to_it = |name: &PathBuf| {
                let mut places = self.search_order(path).into_iter().map(|folder| folder.join(name));
                name.file_name() == Some(own_name) && places.find_map(|it| it.canonicalize().ok()) == real
            };
            path != file
                && holds(bytes, own_name.as_encoded_bytes())
                && self.included_names(bytes).iter().any(leads_to_it)
        };
        let all = folders.iter().flat_map(|folder| &self.texts[folder]);
        all.filter(includes_it).map(|(path, _)| path.clone()).collect()
    }
}
