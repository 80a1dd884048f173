//! The requests about one open file. A new one is a function, a row in [`FEATURES`] and a capability.

mod calls;
mod completion;
mod edits;
mod hierarchy;
mod highlighting;
mod hover;
mod navigation;
mod operators;
mod outline;
mod rename;

use driver::Description;
use lsp_server::ErrorCode;
use serde::Deserialize;
use serde_json::{Value, json};
use td_eval::provenance::DefinitionKind;

use crate::diagnostics::Placed;
use crate::documents::{Document, Documents};
use crate::files::Setup;
use crate::snapshot::{Mention, Snapshot};
use crate::syntax::Syntax;
use crate::text::{Position, Range, Text};
pub use outline::workspace_symbols;

pub struct Query<'a> {
    pub params: &'a Value,
    /// The client's.
    pub capabilities: &'a Value,
    pub document: &'a Document,
    pub documents: &'a Documents,
    pub setup: &'a Setup,
    /// `None` if the root cannot be read, or if the feature [needs](Needs) none and there is none yet.
    pub snapshot: Option<&'a Snapshot>,
    pub said: &'a [Placed],
    pub locate: &'a dyn Fn(&str) -> Description,
}

pub struct Refusal(pub ErrorCode, pub String);
pub type Answer<T = Value> = Result<T, Refusal>;
type Feature = fn(&Query) -> Answer;

#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Text,
    /// For names alone, so one from before the latest edits will do.
    AnySnapshot,
    CurrentSnapshot,
}

const FEATURES: &[(&str, Needs, Feature)] = &[
    ("textDocument/codeAction", Needs::CurrentSnapshot, edits::quick_fixes),
    ("textDocument/completion", Needs::AnySnapshot, completion::complete),
    ("textDocument/definition", Needs::CurrentSnapshot, navigation::definition),
    ("textDocument/documentHighlight", Needs::CurrentSnapshot, navigation::highlights),
    ("textDocument/documentLink", Needs::Text, navigation::links),
    ("textDocument/documentSymbol", Needs::Text, outline::document_symbols),
    ("textDocument/foldingRange", Needs::Text, outline::folds),
    ("textDocument/formatting", Needs::Text, edits::format),
    ("textDocument/hover", Needs::CurrentSnapshot, hover::hover),
    ("textDocument/inlayHint", Needs::CurrentSnapshot, calls::inlay_hints),
    ("textDocument/prepareRename", Needs::CurrentSnapshot, rename::prepare),
    ("textDocument/prepareTypeHierarchy", Needs::CurrentSnapshot, hierarchy::prepare),
    ("textDocument/rangeFormatting", Needs::Text, edits::format),
    ("textDocument/references", Needs::CurrentSnapshot, navigation::references),
    ("textDocument/rename", Needs::CurrentSnapshot, rename::rename),
    ("textDocument/semanticTokens/full", Needs::CurrentSnapshot, highlighting::tokens),
    ("textDocument/semanticTokens/range", Needs::CurrentSnapshot, highlighting::tokens),
    ("textDocument/signatureHelp", Needs::AnySnapshot, calls::signature_help),
    ("typeHierarchy/subtypes", Needs::CurrentSnapshot, hierarchy::subtypes),
    ("typeHierarchy/supertypes", Needs::CurrentSnapshot, hierarchy::supertypes),
];

pub fn find(method: &str) -> Option<(Needs, Feature)> {
    FEATURES.iter().find(|(its, ..)| *its == method).map(|&(_, needs, feature)| (needs, feature))
}

/// Whether editors send it unasked, and again after each edit.
pub fn is_passive(method: &str) -> bool {
    ["semanticTokens", "inlayHint", "documentHighlight", "codeAction"]
        .iter()
        .any(|part| method.contains(part))
}

pub fn capabilities() -> Value {
    const INCREMENTAL: u8 = 2;
    let legend = json!({ "tokenTypes": highlighting::TYPES, "tokenModifiers": highlighting::MODIFIERS });
    json!({
        "positionEncoding": "utf-16",
        "textDocumentSync": { "openClose": true, "change": INCREMENTAL, "save": true },
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "completionProvider": { "triggerCharacters": ["!", ".", "\"", "/", "<"] },
        "definitionProvider": true,
        "documentFormattingProvider": true,
        "documentHighlightProvider": true,
        "documentLinkProvider": { "resolveProvider": false },
        "documentRangeFormattingProvider": true,
        "documentSymbolProvider": true,
        "foldingRangeProvider": true,
        "hoverProvider": true,
        "inlayHintProvider": true,
        "referencesProvider": true,
        "renameProvider": { "prepareProvider": true },
        "semanticTokensProvider": { "legend": legend, "full": true, "range": true },
        "signatureHelpProvider": { "triggerCharacters": ["<", "(", ","] },
        "typeHierarchyProvider": true,
        "workspaceSymbolProvider": true,
    })
}

/// The protocol's `SymbolKind`.
fn symbol_kind(kind: DefinitionKind) -> u8 {
    match kind {
        DefinitionKind::Class => 5,
        DefinitionKind::Field => 8,
        DefinitionKind::Multiclass => 11,
        DefinitionKind::Defvar | DefinitionKind::Iterator | DefinitionKind::TemplateArgument => 13,
        DefinitionKind::Defset => 18,
        DefinitionKind::Def | DefinitionKind::Defm => 23,
        DefinitionKind::Deftype => 26,
    }
}

impl<'a> Query<'a> {
    fn text(&self) -> &'a Text {
        &self.document.text
    }

    fn syntax(&self) -> &'a Syntax {
        self.text().syntax()
    }

    fn supports(&self, capability: &str) -> bool {
        self.capabilities.pointer(capability) == Some(&Value::Bool(true))
    }

    fn parameter<T: Deserialize<'a>>(&self, name: &str) -> Answer<T> {
        let malformed = |error| Refusal(ErrorCode::InvalidParams, format!("`{name}` is malformed: {error}"));
        T::deserialize(&self.params[name]).map_err(malformed)
    }

    fn offset(&self) -> Answer<usize> {
        self.parameter::<Position>("position").map(|position| self.text().offset(position))
    }

    /// Those of the request's range, if it has one.
    fn bytes(&self) -> Answer<std::ops::Range<usize>> {
        let range = self.parameter::<Option<Range>>("range")?;
        Ok(range.map_or(0..self.text().as_str().len(), |range| self.text().offsets(range)))
    }

    /// With what the name at the cursor means, if it is on one.
    fn mentions(&self) -> Answer<Option<(&'a Snapshot, Vec<Mention>)>> {
        let offset = self.offset()?;
        let found =
            self.snapshot.map(|snapshot| (snapshot, snapshot.mentions_at(&self.document.path, offset)));
        Ok(found.filter(|(_, mentions)| !mentions.is_empty()))
    }

    /// The path of the file that an `include` means.
    fn resolve(&self, name: &str) -> Option<String> {
        self.setup.resolve(name, |path| self.documents.by_path.contains_key(path))
    }
}
