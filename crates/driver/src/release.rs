//! Finding the release of LLVM that a description is for.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use itertools::Itertools;
use llvm_release::{Evidence, Release};
use td_eval::{Dialect, Input};
use td_source::{Diagnostic, Error, FileSystem, Found, Result, text};

use crate::files::{from_os, to_path};
use crate::{Description, Lookups};

const VARIABLE: &str = "TDFORGE_LLVM";
pub(crate) const CONFIG_HEADER: &str = "llvm/Config/llvm-config.h";
const VERSION_MODULE: &str = "cmake/Modules/LLVMVersion.cmake";

/// A release that something names.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// `None` if it is known only to be older than those served.
    major: Option<u32>,
    /// The flag, the variable or the file.
    source: String,
    pub is_from_file: bool,
}

impl Finding {
    /// The release, or the served one that is nearest to it.
    pub fn release(&self) -> Release {
        Release::nearest(self.major.unwrap_or(0))
    }

    pub(crate) fn explanation(&self) -> String {
        format!("the release is LLVM {}, from `{}`", self.release().major(), self.source)
    }

    /// What a generator says if the release is not served.
    pub fn refusal(&self) -> Option<Diagnostic> {
        let nearest = self.release().major();
        let name = match self.major {
            Some(major) if major == nearest => return None,
            Some(major) => format!("LLVM {major}"),
            None => format!("LLVM {} or older", nearest - 1),
        };
        let served = Release::ALL.map(Release::major).iter().join(" and ");
        let message =
            format!("`{}` shows {name}, but tdforge writes the tables of LLVM {served}", self.source);
        let remedy = format!(
            "use that release's llvm-tblgen, or pass `--llvm={nearest}` if its formats are {nearest}'s"
        );
        Some(Diagnostic::error(None, message).note(None, remedy))
    }
}

pub fn dialect(release: Release) -> Dialect {
    Dialect {
        sort_and_switch: release.has_sort_and_switch(),
        let_append: release.has_let_append(),
        let_ranges_in_angles: !release.writes_let_ranges_in_braces(),
        let_ranges_in_braces: release.writes_let_ranges_in_braces(),
        converts_parent_arguments: release.converts_parent_arguments(),
        prints_bit_operators_bare: release.prints_bit_operators_bare(),
    }
}

/// `None` if nothing shows it.
pub(crate) fn find(description: &Description, main: &Found, lookups: &Lookups) -> Result<Option<Finding>> {
    Ok(from_settings(description, lookups)?.or_else(|| from_descriptions(description, main, lookups)))
}

/// What the flag, the variable or a version file says.
pub(crate) fn from_settings(description: &Description, lookups: &Lookups) -> Result<Option<Finding>> {
    if let Some(major) = description.llvm {
        return Ok(Some(Finding {
            major: Some(major),
            source: format!("--llvm={major}"),
            is_from_file: false,
        }));
    }
    if let Some(value) =
        std::env::var_os(VARIABLE).map(|value| from_os(&value)).filter(|value| !value.is_empty())
    {
        let wrong =
            |_| Error::unplaced(format!("{VARIABLE} must be a major version such as `23`, not `{value}`"));
        return Ok(Some(Finding {
            major: Some(value.trim().parse().map_err(wrong)?),
            source: VARIABLE.into(),
            is_from_file: false,
        }));
    }
    match version_file(&description.include_path, lookups) {
        Ok(file) => file.map(read_version).transpose(),
        Err(error) => {
            Err(Error::unplaced(format!("cannot read LLVM's version file: {error}; pass `--llvm=N`")))
        }
    }
}

/// That of a build or an installed LLVM, or else that of the source tree which an include folder is in.
fn version_file(include_path: &[String], lookups: &Lookups) -> io::Result<Option<Found>> {
    if let Some(header) = lookups.find(CONFIG_HEADER)? {
        return Ok(Some(header));
    }
    // A path as it was given suits the depfile best, but `..` and links hide where it leads.
    let given = include_path.iter().filter(|folder| !folder.contains("..")).map(|folder| to_path(folder));
    let real = include_path.iter().filter_map(|folder| to_path(folder).canonicalize().ok());
    let trees = |folder: PathBuf| folder.ancestors().map(Path::to_owned).collect_vec();
    let candidates = given.chain(real).flat_map(trees).unique().map(|tree| tree.join(VERSION_MODULE));
    candidates.filter_map(|path| lookups.find_at(&from_os(path.as_os_str())).transpose()).next().transpose()
}

/// Both kinds of file have the number right after the variable's name.
fn read_version(Found { path, bytes }: Found) -> Result<Finding> {
    let content = text::of_listing(bytes).unwrap_or_default();
    let settings = content.lines().filter(|line| !line.trim_start().starts_with(['/', '*']));
    let number = |line: &str| {
        let rest = line.split("# ").next()?.split_once("LLVM_VERSION_MAJOR")?.1;
        rest.trim_start_matches([' ', '\t', '"']).split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
    };
    match settings.filter_map(number).next() {
        Some(major) => Ok(Finding { major: Some(major), source: path, is_from_file: true }),
        None => Err(Error::unplaced(format!("`{path}` does not set `LLVM_VERSION_MAJOR`; pass `--llvm=N`"))),
    }
}

fn evidence(file: &Found) -> Option<Finding> {
    let holds = |text: &str| memchr::memmem::find(&file.bytes, text.as_bytes()).is_some();
    let major = match llvm_release::evidence_in(&std::path::absolute(to_path(&file.path)).ok()?, holds)? {
        Evidence::Of(release) => Some(release.major()),
        Evidence::TooOld => None,
    };
    Some(Finding { major, source: file.path.clone(), is_from_file: true })
}

/// Ends the search at the first file that shows the release.
struct Watcher<'a>(&'a Lookups, OnceLock<Finding>);

impl FileSystem for Watcher<'_> {
    fn find(&self, name: &str) -> io::Result<Option<Found>> {
        let found = self.0.peek(name)?;
        Ok(found.filter(|file| evidence(file).map(|finding| self.1.set(finding)).is_none()))
    }
}

fn from_descriptions(description: &Description, main: &Found, lookups: &Lookups) -> Option<Finding> {
    evidence(main).or_else(|| {
        memchr::memmem::find(&main.bytes, b"include")?;
        let (main, watcher) = (main.clone(), Watcher(lookups, OnceLock::new()));
        let (dialect, defines) = (Dialect::default(), &description.defines);
        td_syntax::follow_includes(Input { dialect, main, defines, files: &watcher });
        watcher.1.into_inner()
    })
}
