//! Messages on standard input and output. Unlike `lsp_server`'s own reader, this one goes on after a malformed one.

use std::io::{self, BufRead, Read, Write};

use lsp_server::{ErrorCode, Message};
use serde_json::{Value, json};

use crate::{Log, Options};

#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    /// The protocol's `Content-Length` headers.
    Standard,
    /// For scripts: a line `// -----` ends a message, and other lines that start with `//` are comments.
    Delimited,
}

/// The next message's JSON, or `None` at the end of the input.
pub fn read(input: &mut impl BufRead, framing: Framing) -> io::Result<Option<Vec<u8>>> {
    const HEADER: &str = "content-length:";
    const LONGEST: u64 = 4 * td_source::MAX_SOURCE_BYTES as u64;
    let (mut body, mut length) = (Vec::new(), None);
    loop {
        let mut line = Vec::new();
        let is_end = input.take(LONGEST).read_until(b'\n', &mut line)? == 0;
        let line = line.trim_ascii();
        match (framing, length) {
            (Framing::Delimited, _) if (is_end || line == b"// -----") && !body.is_empty() => {
                return Ok(Some(body));
            }
            _ if is_end => return Ok(None),
            (Framing::Delimited, _) if line.starts_with(b"//") => {}
            (Framing::Delimited, _) => body.extend_from_slice(line),
            (Framing::Standard, Some(length)) if line.is_empty() => {
                return input.take(length).read_to_end(&mut body).map(|_| Some(body));
            }
            // What is left of a message with a wrong length runs straight into the next header.
            (Framing::Standard, _) => {
                let line = String::from_utf8_lossy(line).to_ascii_lowercase();
                let stated = line.rsplit_once(HEADER).and_then(|(_, number)| number.trim().parse().ok());
                length = stated.filter(|length| *length <= LONGEST).or(length);
            }
        }
    }
}

/// The message, or else the response that says what is wrong with it.
pub fn parse(body: &[u8]) -> Result<Message, Value> {
    let refusal = |id: &Value, code: ErrorCode, message: String| json!({ "id": id, "error": { "code": code as i32, "message": message } });
    let value: Value = serde_json::from_slice(body).map_err(|error| {
        refusal(&Value::Null, ErrorCode::ParseError, format!("this is not JSON: {error}"))
    })?;
    let id = value.get("id").cloned().unwrap_or_default();
    let is_whole = value["method"].is_string() || value.get("result").or(value.get("error")).is_some();
    (serde_json::from_value(value).ok().filter(|_| is_whole)).ok_or_else(|| {
        refusal(&id, ErrorCode::InvalidRequest, "this is no request, response or notification".into())
    })
}

pub struct Output {
    framing: Framing,
    is_pretty: bool,
    log: Log,
    /// Whether nobody reads it any more.
    pub is_closed: bool,
}

impl Output {
    pub fn new(&Options { framing, is_pretty, log, .. }: &Options) -> Self {
        Output { framing, is_pretty, log, is_closed: false }
    }

    pub fn log(&self, level: Log, line: impl FnOnce() -> String) {
        if self.log >= level {
            // There is nowhere to report that standard error cannot be written.
            let _ = writeln!(io::stderr(), "tdforge: {}", td_index::one_line(&line()));
        }
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = if self.is_pretty { format!("{message:#}") } else { message.to_string() };
        let text = td_source::text::lossy(&text);
        self.log(Log::Messages, || format!("sent {text}"));
        let end = if self.framing == Framing::Delimited { "\n" } else { "" };
        let framed = format!("Content-Length: {}\r\n\r\n{text}{end}", text.len() + end.len());
        let mut out = io::stdout().lock();
        self.is_closed |= out.write_all(framed.as_bytes()).and_then(|()| out.flush()).is_err();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        let mut message = json!({ "method": method });
        message["params"] = params;
        self.send(message);
    }
}
