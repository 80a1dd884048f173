//! Telling the release from LLVM's own `.td` files, where no version file is at hand.

use std::path::Path;

use crate::Release::{self, Llvm23};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Of(Release),
    /// Older than any release that is served.
    TooOld,
}

enum Mark {
    Gained(&'static str),
    Lost(&'static str),
}

use Mark::{Gained, Lost};

struct File {
    /// With its folder.
    name: &'static str,
    /// Text that the oldest served release has, and the one before it lacks.
    served: Option<&'static str>,
    /// Oldest first.
    changes: &'static [(Release, Mark)],
}

const fn file(name: &'static str, served: Option<&'static str>, changes: &'static [(Release, Mark)]) -> File {
    File { name, served, changes }
}

const FILES: [File; 8] = [
    file("Target/Target.td", Some("class RegClassByHwMode"), &[(Llvm23, Gained("class InlineBehavior"))]),
    file("IR/Intrinsics.td", Some("class IntrinsicMemoryLocation"), &[(Llvm23, Gained("def IIT_MATCH"))]),
    file("CodeGen/ValueTypes.td", Some("isCheriCapability"), &[]),
    file("Option/OptParser.td", Some("class SubCommand"), &[(Llvm23, Lost("ValueMerger"))]),
    file("Directive/DirectiveBase.td", Some("AS_LoopNest"), &[(Llvm23, Gained("class LoopModifier"))]),
    file("IR/RuntimeLibcalls.td", Some("hasStackChkFail"), &[(Llvm23, Gained("SAFESTACK_UNSAFE_STACK_PTR"))]),
    file("Analysis/TargetLibraryInfo.td", None, &[(Llvm23, Lost("__kmpc_alloc_shared"))]),
    file("TableGen/SearchableTable.td", None, &[(Llvm23, Gained("DisallowSparseTable"))]),
];

/// What the file at `path` shows, given a test for what it `holds`.
pub fn evidence_in(path: &Path, holds: impl Fn(&str) -> bool) -> Option<Evidence> {
    let file =
        FILES.iter().find(|file| path.ends_with(file.name)).filter(|_| holds("Part of the LLVM Project"))?;
    if file.served.is_some_and(|text| !holds(text)) {
        return Some(Evidence::TooOld);
    }
    let has_happened = |(_, mark): &&(Release, Mark)| match *mark {
        Gained(text) => holds(text),
        Lost(text) => !holds(text),
    };
    let newest = file.changes.iter().rfind(has_happened).map_or(Release::OLDEST, |(release, _)| *release);
    (!file.changes.is_empty()).then_some(Evidence::Of(newest))
}
