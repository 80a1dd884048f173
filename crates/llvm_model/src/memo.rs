//! The costly part of a model as plain data, which one call leaves for the next on the same records.

use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use td_source::{Image, Result, image};

use crate::Models;

type WriteMemo<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;
pub type KeepMemo<'a> = &'a dyn Fn(WriteMemo);

/// Where memos are kept. It is for one set of records, since a memo holds their ids.
pub trait Memos: Sync {
    /// Offers the memo to `accept`. If there is none, or it is refused, calls `make`, which may keep a new one.
    /// `inputs` is all that decides the memo, besides the records and the release.
    fn find_or_make(
        &self,
        name: &str,
        inputs: &str,
        accept: &mut dyn FnMut(Image) -> bool,
        make: &mut dyn FnMut(KeepMemo),
    );
}

impl Models<'_> {
    /// Builds a model, unless an earlier call has left a memo of it. `summarize` makes that, and `restore` gives the
    /// model back.
    pub(crate) fn remembered_as<Model, Memo: Serialize + DeserializeOwned>(
        &self,
        (name, inputs): (&str, impl std::fmt::Debug),
        build: impl Fn() -> Result<Model>,
        summarize: impl Fn(&Model, &mut dyn Write) -> io::Result<()>,
        restore: impl Fn(Memo) -> Result<Model>,
    ) -> Result<Model> {
        let Some(memos) = self.memos() else { return build() };
        let (mut restored, mut built) = (None, None);
        let accept = &mut |image: Image| {
            restored = image.read().map(&restore);
            restored.is_some()
        };
        memos.find_or_make(name, &format!("{inputs:?}"), accept, &mut |keep| {
            // A later call would skip the work, and with it the warning.
            if let Ok(model) = built.insert(build())
                && !self.has_warned()
            {
                keep(&|out| summarize(model, out));
            }
        });
        restored.or(built).unwrap_or_else(build)
    }

    /// As [`remembered_as`](Self::remembered_as), for what is plain data already.
    pub(crate) fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        key: (&str, impl std::fmt::Debug),
        build: impl Fn() -> Result<T>,
    ) -> Result<T> {
        self.remembered_as(key, build, |model, out| image::write(model, out), Ok)
    }
}
