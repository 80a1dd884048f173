//! The open files, and the client's names for files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use driver::files::{from_os, to_path};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use serde_json::{Value, json};
use td_source::text;

use crate::files::{Buffers, identity};
use crate::text::{Place, Text};

pub struct Document {
    pub uri: String,
    /// Its [`identity`], or for text that has no file, its URI.
    pub path: String,
    pub version: Value,
    pub text: Arc<Text>,
    /// That of its project.
    pub root: String,
}

#[derive(Default)]
pub struct Documents {
    pub by_path: BTreeMap<String, Document>,
    /// Folders, each with the link by which the client knows it.
    links: Vec<(PathBuf, PathBuf)>,
}

fn file_path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let bytes: Vec<u8> =
        percent_decode_str(rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest))
            .collect();
    let has_drive = cfg!(windows) && bytes.get(2) == Some(&b':');
    Some(to_path(&text::from_bytes(&bytes[usize::from(has_drive)..]))).filter(|path| path.is_absolute())
}

fn file_uri(path: &Path) -> String {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let mut name = from_os(path.as_os_str());
    if cfg!(windows) {
        name = format!("/{}", name.trim_start_matches(r"\\?\").replace('\\', "/"));
    }
    format!("file://{}", percent_encode(&text::to_bytes(&name), ESCAPED))
}

impl Documents {
    /// The path of a file that is being opened, and the path as the client has it.
    pub fn learn(&mut self, uri: &str) -> (String, Option<String>) {
        let Some(given) = file_path(uri) else { return (uri.into(), None) };
        let real = to_path(&identity(&given));
        let is_shared =
            |(real, given): &(&Path, &Path)| real.file_name().is_some_and(|it| Some(it) == given.file_name());
        let link = real.ancestors().zip(given.ancestors()).find(|pair| !is_shared(pair));
        let link = link.map(|(real, given)| (real.to_owned(), given.to_owned()));
        let is_new = |link: &(PathBuf, PathBuf)| link.0 != link.1 && !self.links.contains(link);
        self.links.extend(link.filter(is_new).filter(|(real, given)| to_path(&identity(given)) == *real));
        (from_os(real.as_os_str()), Some(from_os(given.as_os_str())))
    }

    pub fn find(&self, uri: &str) -> Option<&Document> {
        let by_path = || self.by_path.get(&identity(&file_path(uri)?));
        self.by_path.values().find(|document| document.uri == uri).or_else(by_path)
    }

    pub fn uri(&self, path: &str) -> String {
        if let Some(document) = self.by_path.get(path) {
            return document.uri.clone();
        }
        let path = to_path(path);
        let through = |(real, link): &(PathBuf, PathBuf)| {
            Some(link.iter().chain(path.strip_prefix(real).ok()?).collect())
        };
        file_uri(&self.links.iter().find_map(through).unwrap_or(path.clone()))
    }

    pub fn location(&self, place: &Place) -> Value {
        json!({ "uri": self.uri(&place.path), "range": place.range })
    }

    pub fn buffers(&self) -> Buffers {
        self.by_path.iter().map(|(path, document)| (path.clone(), document.text.clone())).collect()
    }
}
