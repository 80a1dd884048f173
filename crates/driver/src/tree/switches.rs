//! Whether a macro that a `.def` file tests is certain to be undefined when llvm-tblgen is compiled.

use llvm_tree::data::Assumption;
use llvm_tree::links::{self, Listing};
use td_source::{Error, FileSystem, Found, Result, text};

use super::place::{Tree, unreadable};
use crate::Lookups;
use crate::files::{from_os, to_path};
use crate::release::CONFIG_HEADER;

/// What every source of llvm-tblgen includes first. CMake writes most of them from templates.
const HEADERS: [&str; 4] =
    [CONFIG_HEADER, "llvm/Config/config.h", "llvm/Config/abi-breaking.h", "llvm/Support/Compiler.h"];

/// What gives llvm-tblgen's sources their flags.
const CMAKE_FILES: [&str; 6] = [
    "CMakeLists.txt",
    "cmake/modules/AddLLVM.cmake",
    "cmake/modules/HandleLLVMOptions.cmake",
    "utils/TableGen/CMakeLists.txt",
    "utils/TableGen/Basic/CMakeLists.txt",
    "utils/TableGen/Common/CMakeLists.txt",
];

fn is_the_compilers(name: &str) -> bool {
    let is_reserved = name.strip_prefix('_').is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    is_reserved || ["NDEBUG", "WIN32", "linux", "unix"].contains(&name)
}

pub(super) fn check(assumptions: &[Assumption], tree: Option<&Tree>, lookups: &Lookups) -> Result<()> {
    if assumptions.is_empty() {
        return Ok(());
    }
    let (mut headers, mut cmake_files) = (Vec::new(), Vec::new());
    let with_text = |found: Found| (found.path, text::of_listing(found.bytes).unwrap_or_default());
    for name in HEADERS {
        let find = |name: &str| lookups.find(name).map_err(unreadable(name));
        let found = find(name)?.map_or_else(|| find(&format!("{name}.cmake")), |found| Ok(Some(found)))?;
        headers.extend(found.map(with_text));
    }
    // The build's own flags.
    let build = headers.iter().find(|(path, _)| path.ends_with(CONFIG_HEADER)).map(|(path, _)| to_path(path));
    let cache =
        build.and_then(|header| Some(from_os(header.ancestors().nth(4)?.join("CMakeCache.txt").as_os_str())));
    for path in tree.into_iter().flat_map(|tree| CMAKE_FILES.map(|path| tree.place(path))).chain(cache) {
        cmake_files.extend(lookups.find_at(&path).map_err(unreadable(&path))?.map(with_text));
    }
    for Assumption { name, path, line } in assumptions {
        let header = headers.iter().find(|(_, text)| links::mentions(text, name));
        let culprit =
            match header.or_else(|| cmake_files.iter().find(|(_, text)| Listing::may_define(text, name))) {
                _ if is_the_compilers(name) => "the compiler or its flags".into(),
                Some((culprit, _)) => format!("`{culprit}`"),
                None => continue,
            };
        return Err(Error::unplaced(format!(
            "cannot read line {line} of `{path}` with certainty: it tests `{name}`, which {culprit} may define"
        )));
    }
    Ok(())
}
