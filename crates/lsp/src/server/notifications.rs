//! Files that are opened, edited, saved and closed.

use std::sync::Arc;

use lsp_server::{ErrorCode, Notification};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Phase, Server};
use crate::Log;
use crate::documents::Document;
use crate::evaluation::Focus;
use crate::features::Refusal;
use crate::text::{Range, Text};

impl Server<'_> {
    pub(super) fn notice(&mut self, Notification { method, params }: Notification) {
        let mut understood = Some(());
        match (self.phase, &*method) {
            (_, "exit") => self.exit = Some(self.phase == Phase::ShutDown),
            (Phase::Serving, "initialized") => self.watch_files(),
            (Phase::Serving, "textDocument/didOpen") => understood = self.open(&params["textDocument"]),
            (Phase::Serving, "textDocument/didChange") => understood = self.change(&params),
            (Phase::Serving, "textDocument/didClose") => understood = self.close(&params["textDocument"]),
            (Phase::Serving, "textDocument/didSave" | "workspace/didChangeWatchedFiles") => {
                self.look_at_disk()
            }
            _ => {}
        }
        if understood.is_none() {
            self.output.log(Log::Errors, || {
                format!("ignored a `{method}` that is malformed, or for no open document")
            });
        }
    }

    fn watch_files(&mut self) {
        const METHOD: &str = "workspace/didChangeWatchedFiles";
        if self.supports("/workspace/didChangeWatchedFiles/dynamicRegistration") {
            let options = json!({ "watchers": [{ "globPattern": "**/*.td" }] });
            let registration = json!({ "id": METHOD, "method": METHOD, "registerOptions": options });
            self.ask("client/registerCapability", json!({ "registrations": [registration] }));
        }
    }

    fn open(&mut self, given: &Value) -> Option<()> {
        let (uri, text) = (given["uri"].as_str()?, Arc::new(Text::new(given["text"].as_str()?.into())));
        let (path, given_path) = self.documents.learn(uri);
        let version = given["version"].clone();
        let document = Document { uri: uri.into(), path: path.clone(), version, text, root: String::new() };
        self.documents.by_path.insert(path.clone(), document);
        self.published.owe(&path);
        self.find_project(&path, given_path.as_deref());
        self.look_for_all_changes();
        Some(())
    }

    fn change(&mut self, params: &Value) -> Option<()> {
        let document = self.documents.find(params["textDocument"]["uri"].as_str()?)?;
        let (path, old) = (document.path.clone(), document.text.clone());
        let mut text = old.clone();
        for change in params["contentChanges"].as_array()? {
            let new = change["text"].as_str()?;
            text = Arc::new(match Option::<Range>::deserialize(&change["range"]).ok()? {
                Some(range) => text.edited(range, new),
                None => Text::new(new.into()),
            });
        }
        let offset =
            old.as_str().bytes().zip(text.as_str().bytes()).take_while(|(old, new)| old == new).count();
        let document = self.documents.by_path.get_mut(&path)?;
        (document.text, document.version) = (text, params["textDocument"]["version"].clone());
        for request in std::mem::take(&mut self.waiting) {
            self.respond(
                &request.id,
                Err(Refusal(ErrorCode::ContentModified, "the text has changed".into())),
            );
        }
        self.published.owe(&path);
        self.note_edit(&Focus { path, offset });
        Some(())
    }

    fn close(&mut self, given: &Value) -> Option<()> {
        let path = self.documents.find(given["uri"].as_str()?)?.path.clone();
        let document = self.documents.by_path.remove(&path)?;
        self.withdraw(&document);
        self.drop_unused_projects();
        self.look_for_all_changes();
        Some(())
    }

    fn look_at_disk(&mut self) {
        self.look_for_all_changes();
        // An `include` may have come or gone.
        let strays: Vec<_> = self
            .documents
            .by_path
            .values()
            .filter(|it| self.is_stray(it))
            .map(|it| it.path.clone())
            .collect();
        for path in strays {
            self.find_project(&path, Some(&*path).filter(|path| std::path::Path::new(path).is_absolute()));
        }
        self.publish();
    }
}
