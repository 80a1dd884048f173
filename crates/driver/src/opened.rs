//! A description whose root has been read and whose release is known, before any of the work.

use std::fmt::Debug;

use llvm_release::Release;
use td_eval::Settings;
use td_source::{Diagnostic, Found, Result};
use xxhash_rust::xxh3::xxh3_128;

use crate::Description;
use crate::cache::{self, Folder, Recalled, Task};
use crate::files::read_main;
use crate::lookups::{Lookups, Overlay};
use crate::release::{self, Finding};

pub struct Opened {
    pub(crate) description: Description,
    pub(crate) root: Found,
    root_hash: u128,
    pub(crate) lookups: Lookups,
    /// How many of those were made to find the release.
    pub(crate) first_lookups: usize,
    pub(crate) finding: Option<Finding>,
}

pub(crate) fn usual_settings() -> Settings {
    Settings { saves_address_space: crate::memory::is_tight(), ..Settings::default() }
}

impl Opened {
    pub fn new(description: &Description, overlay: Option<Overlay>) -> Result<Self> {
        let (root, lookups) = (
            read_main(&description.input, overlay.as_ref())?,
            Lookups::new(&description.include_path, overlay),
        );
        let finding = release::find(description, &root, &lookups)?;
        let (root_hash, first_lookups) = (xxh3_128(&root.bytes), lookups.made().len());
        Ok(Opened { description: description.clone(), root, root_hash, lookups, first_lookups, finding })
    }

    pub(crate) fn release(&self) -> Release {
        self.finding.as_ref().map_or(Release::DEFAULT, Finding::release)
    }

    /// If nothing shows the release, every form is accepted.
    pub fn dialect(&self) -> td_eval::Dialect {
        self.finding.as_ref().map(|finding| release::dialect(finding.release())).unwrap_or_default()
    }

    /// Whether the same files showed the same release, so that a depfile or a message would not differ.
    pub(crate) fn found_release_as(&self, other: &Opened) -> bool {
        let found = |its: &Opened| {
            let made = its.lookups.made();
            made[..its.first_lookups].iter().filter_map(|lookup| lookup.path.clone()).collect::<Vec<_>>()
        };
        self.finding == other.finding && self.root_hash == other.root_hash && found(self) == found(other)
    }

    /// The error for a generator, if the description is for a release that is not served.
    pub fn unserved(&self) -> Option<Diagnostic> {
        self.finding.as_ref()?.refusal()
    }

    pub(crate) fn task(&self) -> Task<'_> {
        let Opened { description, root, root_hash, lookups, .. } = self;
        let warn_on_unused_template_arguments = !description.quiet_about_unused_arguments;
        let settings = Settings { warn_on_unused_template_arguments, ..usual_settings() };
        let (root_hash, defines) = (*root_hash, &description.defines);
        Task { root, root_hash, release: self.release(), defines, settings, lookups }
    }

    /// What an earlier call yielded. `call` is all that decides that, besides the description and the files.
    pub fn recall(&mut self, folder: &Folder, call: impl Debug) -> Option<Recalled> {
        self.lookups.hashes_content = true;
        let mut recalled = cache::outputs::recall(folder, &self.task(), call)?;
        recalled.inputs.push(self.description.input.clone());
        Some(recalled)
    }
}
