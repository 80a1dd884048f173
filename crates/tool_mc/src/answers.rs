//! Answers as text and as lines of JSON. A decoded instruction is written piece by piece, since there may be millions.

use std::fmt::Write;

use itertools::Itertools;
use serde_json::json;
use td_source::text::lossy;

use crate::{Decoded, Doubt, Encoded, Undecoded, hex};

fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\')
}

fn write_plain(out: &mut String, text: &str) {
    out.push('"');
    out.push_str(text);
    out.push('"');
}

fn write_string(out: &mut String, text: &str) {
    if is_plain(text) { write_plain(out, text) } else { out.push_str(&json!(lossy(text)).to_string()) }
}

fn write_number(out: &mut String, number: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(number));
}

fn write_wide(out: &mut String, number: u128) {
    match u64::try_from(number) {
        Ok(narrow) => write_number(out, narrow),
        Err(_) => write_number(out, number),
    }
}

fn write_doubts(out: &mut String, doubts: &[Doubt]) {
    if !doubts.is_empty() {
        _ = writeln!(out, "  not exact: {}", doubts.iter().format("; "));
    }
}

fn write_exactness(out: &mut String, doubts: &[Doubt]) {
    out.push_str(if doubts.is_empty() { ",\"exact\":true" } else { ",\"exact\":false,\"doubts\":[" });
    for (index, doubt) in doubts.iter().enumerate() {
        write_string(out, &doubt.to_string());
        out.push(if index + 1 == doubts.len() { ']' } else { ',' });
    }
}

/// The bytes that an answer is about.
#[derive(Clone, Copy)]
pub struct Source<'b> {
    pub bytes: &'b [u8],
    /// In a binary file.
    pub offset: Option<u64>,
}

impl Source<'_> {
    fn write(self, out: &mut String) {
        if let Some(offset) = self.offset {
            _ = write!(out, "{offset:x}: ");
        }
        hex::write(out, self.bytes);
    }

    fn open_object(self, out: &mut String) {
        out.push('{');
        if let Some(offset) = self.offset {
            _ = write!(out, "\"offset\":{offset},");
        }
    }
}

impl Decoded<'_, '_, '_> {
    pub fn write(&self, out: &mut String, source: Source, text: &str) {
        Source { bytes: &source.bytes[..self.size], ..source }.write(out);
        out.extend(["  ", text, "\n  ", self.opcode()]);
        for (name, value) in self.fields() {
            out.extend([" ", name, "="]);
            write_wide(out, value);
        }
        out.extend(["  ", self.place(), "\n"]);
        if self.is_soft_failure {
            out.push_str("  soft failure: a bit that `SoftFail` excuses is wrong\n");
        }
        write_doubts(out, self.doubts());
    }

    /// Bytes of `source` past the instruction are listed as unread.
    pub fn write_json(&self, out: &mut String, source: Source, text: &str) {
        let write_name = if self.has_plain_names(is_plain) { write_plain } else { write_string };
        source.open_object(out);
        out.push_str("\"opcode\":");
        write_name(out, self.opcode());
        out.push_str(",\"size\":");
        write_number(out, self.size);
        out.push_str(",\"fields\":{");
        for (index, (name, value)) in self.fields().enumerate() {
            out.push_str(if index > 0 { "," } else { "" });
            write_name(out, name);
            out.push(':');
            write_wide(out, value);
        }
        out.push_str("},\"text\":");
        write_string(out, text);
        write_exactness(out, self.doubts());
        out.push_str(if self.is_soft_failure { ",\"soft_fail\":true" } else { "" });
        if source.bytes.len() > self.size {
            out.push_str(",\"unread\":\"");
            hex::write(out, &source.bytes[self.size..]);
            out.push('"');
        }
        out.push_str(",\"place\":");
        write_name(out, self.place());
        out.push_str("}\n");
    }
}

impl Undecoded<'_> {
    fn reversal(&self) -> Option<String> {
        self.reversed.map(|opcode| format!("in the opposite order, the bytes are `{opcode}`"))
    }

    pub fn write(&self, out: &mut String, source: Source) {
        source.write(out);
        out.push_str("  no instruction; the nearest are:\n");
        self.nearest
            .iter()
            .for_each(|near| _ = writeln!(out, "  {} {}  {}", near.opcode, near.reason, near.place));
        self.reversal().into_iter().for_each(|text| _ = writeln!(out, "  {text}"));
    }

    pub fn write_json(&self, out: &mut String, source: Source) {
        let reasons = self.nearest.iter().map(|near| format!("`{}` {}", near.opcode, near.reason));
        source.open_object(out);
        out.push_str("\"error\":");
        write_string(out, &format!("no instruction: {}", reasons.chain(self.reversal()).format("; ")));
        _ = writeln!(out, ",\"nearest\":{}}}", json!(self.nearest));
    }
}

impl Encoded<'_> {
    pub fn write(&self, out: &mut String, statement: &str) {
        hex::write(out, &self.bytes);
        let alias = self.alias.as_ref().map_or(String::new(), |alias| format!(", by the alias \"{alias}\""));
        _ = writeln!(
            out,
            "  {}\n  {}{alias}  {}",
            statement.split_whitespace().format(" "),
            self.opcode,
            self.place
        );
        match self.decoded_as {
            Some("") => out.push_str("  the decoder does not take these bytes\n"),
            Some(other) => _ = writeln!(out, "  the decoder takes these bytes for {other}"),
            None => {}
        }
        if let Some((opcode, bytes)) = &self.compressed {
            out.extend(["  the assembler compresses it to ", opcode, ", "]);
            hex::write(out, bytes);
            out.push('\n');
        }
        write_doubts(out, &self.doubts);
    }

    pub fn write_json(&self, out: &mut String) {
        out.push_str("{\"bytes\":\"");
        hex::write(out, &self.bytes);
        out.push_str("\",\"opcode\":");
        write_string(out, self.opcode);
        write_exactness(out, &self.doubts);
        if let Some(alias) = &self.alias {
            out.push_str(",\"alias\":");
            write_string(out, alias);
        }
        if let Some((_, bytes)) = &self.compressed {
            out.push_str(",\"compressed\":\"");
            hex::write(out, bytes);
            out.push('"');
        }
        if let Some(other) = self.decoded_as {
            _ = write!(out, ",\"decoded_as\":{}", json!(Some(other).filter(|name| !name.is_empty())));
        }
        out.push_str(",\"place\":");
        write_string(out, &self.place);
        out.push_str("}\n");
    }
}

/// For a line that is neither bytes nor an instruction.
pub fn write_error(out: &mut String, line: &str, message: &str, json: bool) {
    if json {
        out.push_str("{\"error\":");
        write_string(out, message);
        out.push_str("}\n");
    } else {
        let shown: String =
            line.split_whitespace().join(" ").chars().filter(|c| !c.is_control()).take(100).collect();
        _ = writeln!(out, "{shown}\n  error: {message}");
    }
}
