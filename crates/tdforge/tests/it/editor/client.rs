//! A client of the Language Server Protocol, for the tests and the benchmark.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::{Value, json};

/// Only a server that hangs takes so long.
const PATIENCE: Duration = Duration::from_secs(600);

pub struct Client {
    pub server: Child,
    inbox: Receiver<Value>,
    /// What came while it waited for something else.
    pub unread: VecDeque<Value>,
    requests: u64,
}

/// A file as the editor has it.
#[derive(Clone)]
pub struct Buffer {
    pub uri: String,
    pub text: String,
    pub version: u64,
}

fn read(from: &mut impl BufRead) -> Option<Value> {
    let headers: Vec<String> =
        from.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok())?;
    serde_json::from_reader(from.take(length)).ok()
}

pub fn uri(path: &Path) -> String {
    let escape = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).into(),
        _ => format!("%{byte:02X}"),
    };
    "file://".to_owned() + &path.to_str().unwrap().bytes().map(escape).collect::<String>()
}

impl Buffer {
    pub fn position(&self, offset: usize) -> Value {
        let before = &self.text[..offset];
        let character = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        json!({ "line": before.matches('\n').count(), "character": character })
    }
}

impl Client {
    /// It is not initialized yet.
    pub fn start(command: &mut Command) -> Client {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let ((sender, inbox), mut output) = (mpsc::channel(), BufReader::new(server.stdout.take().unwrap()));
        std::thread::spawn(move || {
            std::iter::from_fn(|| read(&mut output)).try_for_each(|it| sender.send(it))
        });
        Client { server, inbox, unread: VecDeque::new(), requests: 0 }
    }

    pub fn initialized(mut self) -> Client {
        let symbols = json!({ "documentSymbol": { "hierarchicalDocumentSymbolSupport": true } });
        let capabilities = json!({ "textDocument": symbols, "window": { "workDoneProgress": true } });
        assert!(self.request("initialize", json!({ "capabilities": capabilities }))["result"].is_object());
        self.notify("initialized", json!({}));
        self
    }

    pub fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.server.stdin.as_mut().unwrap().write_all(bytes.as_ref()).unwrap();
    }

    pub fn send(&mut self, text: &str) {
        self.write(format!("Content-Length: {}\r\n\r\n{text}", text.len()));
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    /// The first message that is `wanted`.
    #[track_caller]
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(message) = self.unread.iter().position(&wanted).and_then(|at| self.unread.remove(at))
            {
                return message;
            }
            self.unread.push_back(self.inbox.recv_timeout(PATIENCE).expect("the server says no more"));
        }
    }

    /// The whole response.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(&json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string());
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    pub fn open(&mut self, uri: String, text: String) -> Buffer {
        let document = json!({ "uri": uri, "languageId": "tablegen", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        Buffer { uri, text, version: 0 }
    }

    /// Replaces the first `old`, and saves nothing.
    #[track_caller]
    pub fn edit(&mut self, buffer: &mut Buffer, old: &str, new: &str) {
        let start = buffer.text.find(old).unwrap_or_else(|| panic!("there is no `{old}`"));
        let range = json!({ "start": buffer.position(start), "end": buffer.position(start + old.len()) });
        buffer.text.replace_range(start..start + old.len(), new);
        buffer.version += 1;
        let document = json!({ "uri": buffer.uri, "version": buffer.version });
        let changes = json!([{ "range": range, "text": new }]);
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    /// The next that are published for this version.
    #[track_caller]
    pub fn diagnostics(&mut self, buffer: &Buffer) -> Vec<Value> {
        let is_it =
            |it: &Value| it["params"]["uri"] == *buffer.uri && it["params"]["version"] == buffer.version;
        serde_json::from_value(self.wait_for(is_it)["params"]["diagnostics"].take()).unwrap()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = (self.server.kill(), self.server.wait());
    }
}
