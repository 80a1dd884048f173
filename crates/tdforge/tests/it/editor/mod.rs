//! The language server. A `‸` in a text marks the cursor.

mod client;
mod diagnostics;
mod features;
mod neovim;
mod protocol;
mod real_target;
mod rename;

use std::path::Path;

use serde_json::{Value, json};

use crate::run::Folder;
use client::{Buffer, Client, uri};

const ROOT: &str = "include \"lib/Base.td\"\ninclude \"Ops.td\"\ninclude \"Uses.td\"\n";
const BASE: &str = r#"class Reg<int number> { int Number = number; }
def R0 : Reg<0>;
def R1 : Reg<1>;

// An operation on one register.
class Op<bits<4> opcode, string text, Reg fixed = R0> {
  bits<8> Inst;
  bits<4> rd;
  string Text = text;
  Reg Fixed = fixed;
  bit isSlow = 0; // Takes two cycles.
  let Inst{7...4} = opcode;
  let Inst{3...0} = rd;
}
"#;
const OPS: &str = r#"multiclass Pair<bits<3> base, string text> {
  def _r : Op<{base, 0}, text>;
  def _i : Op<{base, 1}, text # "i">;
}

// Negates.
def NEG : Op<0b1111, "neg", R1> {
  let isSlow = 1;
}
defm ADD : Pair<1, "add">;
foreach n = [1, 2] in
  def SHL#n : Op<n, "shl">;
"#;
const USES: &str = r#"def Table {
  list<Op> All = [NEG, ADD_r, SHL2, !cast<Op>("NEG")];
  string First = !cast<Op>("ADD" # "_i").Text;
}
"#;

/// A description of four files, none of which but the root stands alone.
fn toy() -> Folder {
    let folder = Folder::new();
    // The search for includes ends at the top of a checkout.
    folder.write("toy/.git", "");
    for (name, text) in [("Toy.td", ROOT), ("lib/Base.td", BASE), ("Ops.td", OPS), ("Uses.td", USES)] {
        folder.write(&format!("toy/{name}"), text);
    }
    folder
}

fn start(folder: &Folder, flags: &str) -> Client {
    Client::start(&mut folder.command(&format!("lsp {flags}"))).initialized()
}

fn file_name(uri: &Value) -> &str {
    uri.as_str().unwrap().rsplit('/').next().unwrap()
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string"))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap_or_else(|| panic!("{value} is no list"))
}

/// Such as `3:4-7`, with lines from 1.
fn range(range: &Value) -> String {
    let [start, end] =
        ["start", "end"].map(|side| (range[side]["line"].as_u64().unwrap() + 1, &range[side]["character"]));
    let last_line = if start.0 == end.0 { String::new() } else { format!("{}:", end.0) };
    format!("{}:{}-{last_line}{}", start.0, start.1, end.1)
}

fn locations(found: &Value) -> String {
    Vec::from_iter(list(found).iter().map(|it| format!("{}:{}", file_name(&it["uri"]), range(&it["range"]))))
        .join(" ")
}

fn messages(diagnostics: &[Value]) -> String {
    diagnostics.iter().map(|it| format!("{} {}\n", range(&it["range"]), string(&it["message"]))).collect()
}

impl Buffer {
    fn offset(&self, position: &Value) -> usize {
        let [line, character] = ["line", "character"].map(|part| position[part].as_u64().unwrap() as usize);
        let start: usize = self.text.split_inclusive('\n').take(line).map(str::len).sum();
        let units: Vec<u16> = self.text[start..].encode_utf16().take(character).collect();
        start + String::from_utf16(&units).unwrap().len()
    }

    /// Its text after the protocol's edits, which are in order.
    fn edited(&self, edits: &Value) -> String {
        let mut text = self.text.clone();
        for edit in list(edits).iter().rev() {
            text.replace_range(
                self.offset(&edit["range"]["start"])..self.offset(&edit["range"]["end"]),
                string(&edit["newText"]),
            );
        }
        text
    }
}

impl Client {
    fn open_file(&mut self, path: &Path) -> Buffer {
        self.open(uri(path), std::fs::read_to_string(path).unwrap())
    }

    /// The result of `textDocument/METHOD`, or the message of its error.
    #[track_caller]
    fn ask(&mut self, method: &str, buffer: &Buffer, mut params: Value) -> Value {
        params["textDocument"] = json!({ "uri": buffer.uri });
        let response = self.request(&format!("textDocument/{method}"), params);
        response.get("result").unwrap_or(&response["error"]["message"]).clone()
    }

    #[track_caller]
    fn ask_with(&mut self, method: &str, buffer: &Buffer, marked: &str, mut params: Value) -> Value {
        let start =
            buffer.text.find(&marked.replace('‸', "")).unwrap_or_else(|| panic!("there is no `{marked}`"));
        params["position"] = buffer.position(start + marked.find('‸').unwrap());
        self.ask(method, buffer, params)
    }

    #[track_caller]
    fn ask_at(&mut self, method: &str, buffer: &Buffer, marked: &str) -> Value {
        self.ask_with(method, buffer, marked, json!({ "context": { "includeDeclaration": true } }))
    }

    /// Types a text at the end of the buffer, asks at its mark, and takes it back.
    #[track_caller]
    fn ask_while_typing(&mut self, method: &str, buffer: &mut Buffer, marked: &str) -> Value {
        let (before, marked) = (buffer.text.clone(), format!("{}{marked}", buffer.text));
        self.edit(buffer, &before, &marked.replace('‸', ""));
        let answer = self.ask_at(method, buffer, &marked);
        self.edit(buffer, &marked.replace('‸', ""), &before);
        answer
    }

    fn hover(&mut self, buffer: &Buffer, marked: &str) -> String {
        string(&self.ask_at("hover", buffer, marked)["contents"]["value"]).to_owned() + "\n"
    }

    /// The labels, best first.
    fn completions(&mut self, buffer: &mut Buffer, marked: &str) -> Vec<String> {
        let answer = self.ask_while_typing("completion", buffer, marked);
        list(&answer["items"]).iter().map(|item| string(&item["label"]).into()).collect()
    }

    /// The diagnostics once the second stage is done.
    fn checked(&mut self, buffer: &Buffer) -> Vec<Value> {
        let mut diagnostics = self.diagnostics(buffer);
        self.unread.retain(|message| message["method"] != "$/progress");
        let token = self.wait_for(|it| it["params"]["value"]["kind"] == "begin")["params"]["token"].take();
        self.wait_for(|it| it["params"]["token"] == token && it["params"]["value"]["kind"] == "end");
        while self
            .unread
            .iter()
            .any(|it| it["params"]["uri"] == *buffer.uri && it["params"]["version"] == buffer.version)
        {
            diagnostics = self.diagnostics(buffer);
        }
        diagnostics
    }
}
