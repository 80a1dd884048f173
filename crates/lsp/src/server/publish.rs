//! Sending each file's diagnostics when they change, and after each edit of it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Server;
use crate::diagnostics::{Placed, by_file};
use crate::documents::Document;

/// All is by path.
#[derive(Default)]
pub struct Published {
    /// What the client shows, unless that is nothing.
    shown: BTreeMap<String, Vec<Value>>,
    /// The files that get a list even if it is the same.
    owed: BTreeSet<String>,
    /// The messages that a file had when evaluation last passed it.
    early: BTreeMap<String, Vec<Value>>,
}

impl Published {
    pub fn owe(&mut self, path: &str) {
        self.owed.insert(path.into());
    }
}

impl Server<'_> {
    fn send_diagnostics(&mut self, path: &str, diagnostics: Vec<Value>) {
        let mut params = json!({ "uri": self.documents.uri(path), "diagnostics": diagnostics });
        if let Some(document) = self.documents.by_path.get(path).filter(|it| it.version.is_i64()) {
            params["version"] = document.version.clone();
        }
        self.output.notify("textDocument/publishDiagnostics", params);
        self.published.shown.insert(path.into(), diagnostics);
        self.published.shown.retain(|_, diagnostics| !diagnostics.is_empty());
    }

    /// An open file has the diagnostics of its project, and any other those of all projects.
    pub(super) fn publish(&mut self) {
        let mut files = BTreeMap::<String, Vec<Value>>::new();
        for (root, project) in &self.projects {
            for (path, diagnostics) in by_file(project.said.iter(), &self.documents) {
                if self.documents.by_path.get(&path).is_none_or(|document| document.root == *root) {
                    files.entry(path).or_default().extend(diagnostics);
                }
            }
        }
        let Published { shown, owed, .. } = &self.published;
        let paths: BTreeSet<String> = files.keys().chain(shown.keys()).chain(owed).cloned().collect();
        for path in paths {
            if self.documents.by_path.get(&path).is_some_and(|document| !self.is_settled(&document.root)) {
                continue;
            }
            let all = files.remove(&path).unwrap_or_default();
            let diagnostics: Vec<Value> = itertools::Itertools::unique(all.into_iter()).collect();
            let is_owed = self.published.owed.remove(&path);
            if is_owed || self.published.shown.get(&path).map_or(&[][..], Vec::as_slice) != diagnostics {
                self.send_diagnostics(&path, diagnostics);
            }
        }
    }

    /// In a large description, an edit that makes or mends an error in its own file need not wait for the other files.
    pub(super) fn publish_early(&mut self, diagnostics: &[Placed]) {
        let running = self.running.as_ref().filter(|running| !running.is_cancelled());
        let Some((root, project)) = running.and_then(|running| self.projects.get_key_value(&running.root))
        else {
            return;
        };
        let (path, is_slow) = (project.focus.path.clone(), project.is_slow);
        if self.documents.by_path.get(&path).is_none_or(|document| document.root != *root) {
            return;
        }
        let diagnostics = by_file(diagnostics.iter(), &self.documents).remove(&path).unwrap_or_default();
        let messages: Vec<Value> = diagnostics.iter().map(|it| it["message"].clone()).collect();
        if self.published.early.insert(path.clone(), messages.clone()).unwrap_or_default() != messages
            && is_slow
        {
            self.send_diagnostics(&path, diagnostics);
        }
    }

    /// For a file that has been closed. What its saved text gives is published anew.
    pub(super) fn withdraw(&mut self, Document { path, uri, .. }: &Document) {
        self.published.owed.remove(path);
        self.published.early.remove(path);
        self.published.shown.remove(path);
        self.output.notify("textDocument/publishDiagnostics", json!({ "uri": uri, "diagnostics": [] }));
    }
}
