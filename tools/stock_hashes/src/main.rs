//! Prints the table of `llvm_tree::stock` for one release, from a checkout of each of its patch releases.
//!
//! ```sh
//! cargo run --release -p stock_hashes -- llvm-project-22.1.7 llvm-project-22.1.8 >22.txt
//! mv 22.txt crates/llvm_tree/src/stock/
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use llvm_tree::data::DataFile;
use llvm_tree::fingerprint;
use llvm_tree::links::{self, Links, SOURCE_FOLDERS};
use llvm_tree::stock::{LISTING, content_hash};

/// What every action runs: the program, and the routines that order and spell names.
const SHARED: [&str; 4] = [
    "utils/TableGen/llvm-tblgen.cpp",
    "utils/TableGen/llvm-min-tblgen.cpp",
    "lib/Support/StringRef.cpp",
    "lib/Support/StringExtras.cpp",
];

/// Backends that the shared code names, but that only one action runs.
const BACKENDS: [(&str, &str); 2] = [
    ("dump-json", "lib/TableGen/JSONBackend.cpp"),
    ("print-detailed-records", "lib/TableGen/DetailedRecordsBackend.cpp"),
];

/// The actions whose generators call `cpp_writer::string_map_order`, and what decides that order.
const HASH_ORDERED: [&str; 4] =
    ["gen-arm-target-def", "gen-dfa-packetizer", "gen-opt-rst", "gen-x86-mnemonic-tables"];
const STRING_MAP: [&str; 2] = ["include/llvm/ADT/StringMap.h", "lib/Support/StringMap.cpp"];

fn text_of(path: &Path) -> Option<String> {
    td_source::text::of_listing(fs::read(path).ok()?).ok()
}

fn version(project: &Path) -> Result<[String; 3], String> {
    let path = project.join("cmake/Modules/LLVMVersion.cmake");
    let text = text_of(&path).ok_or(format!("cannot read `{}`", path.display()))?;
    let part =
        |name| Some(text.split_once(&format!("set(LLVM_VERSION_{name} "))?.1.split_once(')')?.0.to_owned());
    let all = || Some([part("MAJOR")?, part("MINOR")?, part("PATCH")?]);
    all().ok_or(format!("`{}` sets no version", path.display()))
}

fn add_sources(root: &Path, folder: &str, sources: &mut Vec<String>) -> std::io::Result<()> {
    for entry in fs::read_dir(root.join(folder))? {
        let path = format!("{folder}/{}", entry?.file_name().display());
        if root.join(&path).is_dir() {
            add_sources(root, &path, sources)?;
        } else if path.ends_with(".cpp") {
            sources.push(path);
        }
    }
    Ok(())
}

/// The `CMakeLists.txt` that builds one of llvm-tblgen's own sources.
fn listing_of(root: &Path, source: &str) -> Option<String> {
    let folders = std::iter::successors(Some(source), |path| Some(path.rsplit_once('/')?.0));
    let inside = folders.filter(|folder| SOURCE_FOLDERS.iter().any(|its| folder.starts_with(its)));
    inside.map(|folder| format!("{folder}/{LISTING}")).find(|listing| root.join(listing).is_file())
}

/// By action, its files.
fn dependencies(root: &Path) -> Result<BTreeMap<String, BTreeSet<String>>, String> {
    let mut sources = Vec::new();
    for folder in SOURCE_FOLDERS {
        add_sources(root, folder, &mut sources)
            .map_err(|error| format!("cannot read `{folder}`: {error}"))?;
    }
    let read = |path: &str| text_of(&root.join(path));
    let (mut links, mut all) = (Links::new(sources.clone(), read), BTreeMap::new());
    let is_flag = |text: &str| {
        ["gen-", "print-", "dump-", "null-"].iter().any(|start| text.starts_with(start))
            && !text.contains(' ')
    };
    for source in sources.iter().filter(|source| source.starts_with(SOURCE_FOLDERS[0])) {
        for action in links::registered_actions(&read(source).unwrap_or_default(), is_flag) {
            let own = BACKENDS.iter().filter(|(its, _)| *its == action).map(|(_, path)| *path);
            let order = STRING_MAP.into_iter().filter(|_| HASH_ORDERED.contains(&&*action));
            let roots: Vec<String> =
                own.chain(order).chain(SHARED).chain([&**source]).map(Into::into).collect();
            if let Some(absent) = roots.iter().find(|path| !root.join(path).is_file()) {
                return Err(format!("`{absent}` has moved; update this tool's lists"));
            }
            let mut files = links.reach(&roots, &BACKENDS.map(|(_, path)| path));
            files.extend(files.iter().filter_map(|file| listing_of(root, file)).collect::<Vec<_>>());
            all.insert(action, files);
        }
    }
    let generators: BTreeSet<&String> =
        all.values().flatten().filter(|path| path.starts_with("utils/")).collect();
    let generators: Vec<String> = generators.into_iter().filter_map(|path| read(path)).collect();
    let header = read(DataFile::MemoryLocations.path()).unwrap_or_default();
    match &links::uncompared_but_used(&header, &generators.join("\n"))[..] {
        [] => Ok(all),
        names => Err(format!("add these to `USED_FUNCTIONS` in llvm_tree's memory.rs: {}", names.join(", "))),
    }
}

fn hashes(root: &Path, path: &str) -> String {
    let pair = |bytes: Vec<u8>| {
        format!("{:016x}:{:016x}", content_hash(&bytes) as u64, fingerprint::compared(path, bytes))
    };
    fs::read(root.join(path)).map_or("-".into(), pair)
}

fn table(projects: &[PathBuf]) -> Result<String, String> {
    let versions = projects.iter().map(|project| version(project)).collect::<Result<Vec<_>, _>>()?;
    if versions.is_empty() || versions.iter().any(|version| version[0] != versions[0][0]) {
        return Err("usage: stock_hashes LLVM_PROJECT..., all of one major version".into());
    }
    let roots: Vec<PathBuf> = projects.iter().map(|project| project.join("llvm")).collect();
    let (mut actions, mut users) = (BTreeSet::new(), BTreeMap::<String, BTreeSet<String>>::new());
    for root in &roots {
        for (action, files) in dependencies(root)? {
            files.into_iter().for_each(|file| _ = users.entry(file).or_default().insert(action.clone()));
            actions.insert(action);
        }
    }
    let versions: Vec<String> = versions.iter().map(|version| version.join(".")).collect();
    let mut text =
        format!("# Written by tools/stock_hashes. mod.rs gives the format.\n{}\n", versions.join(" "));
    for (path, its) in users {
        let hashes: BTreeSet<String> = roots.iter().map(|root| hashes(root, &path)).collect();
        let its = if its == actions { "*".into() } else { Vec::from_iter(its).join(" ") };
        text += &format!("{path}\t{}\t{its}\n", Vec::from_iter(hashes).join(" "));
    }
    Ok(text)
}

fn main() -> ExitCode {
    match table(&std::env::args_os().skip(1).map(PathBuf::from).collect::<Vec<_>>()) {
        Ok(text) => print!("{text}"),
        Err(message) => {
            eprintln!("stock_hashes: {message}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
