//! Nested `switch` statements that compare a `StringRef` with a fixed set of strings.

use std::borrow::Cow;

use td_source::text;

use crate::{Comment, CppWriter, Escaped, put};

struct Case<'a> {
    key: Cow<'a, [u8]>,
    code: &'a str,
}

/// Writes a statement that runs the code of the case whose key equals `variable`, and otherwise falls through.
/// The code must not fall through itself. Of equal keys the first wins. `indent` is in spaces.
pub fn write_string_switch<'a>(
    out: &mut CppWriter,
    variable: &str,
    indent: usize,
    cases: impl IntoIterator<Item = (&'a str, &'a str)>,
) {
    let mut cases: Vec<Case> =
        cases.into_iter().map(|(key, code)| Case { key: text::to_bytes(key), code }).collect();
    if cases.is_empty() {
        return;
    }
    // The format orders characters as signed.
    let signed = |byte: &u8| *byte as i8;
    cases.sort_by(|a, b| {
        a.key.len().cmp(&b.key.len()).then_with(|| a.key.iter().map(signed).cmp(b.key.iter().map(signed)))
    });
    let mut printer = Printer { out, variable };
    let out = printer.line(indent);
    put!(out, "switch (", variable, ".size()) {\n");
    printer.line(indent).push_str("default: break;\n");
    for same_length in cases.chunk_by(|a, b| a.key.len() == b.key.len()) {
        let out = printer.line(indent);
        put!(out, "case ", same_length[0].key.len(), ":\n");
        printer.case_body(same_length, 0, indent + 2);
    }
    printer.line(indent).push_str("}\n");
}

struct Printer<'a> {
    out: &'a mut CppWriter,
    variable: &'a str,
}

impl Printer<'_> {
    fn line(&mut self, indent: usize) -> &mut CppWriter {
        self.out.indent(indent);
        self.out
    }

    /// `cases` are sorted, of one length, and alike before `from`.
    fn case_body(&mut self, cases: &[Case], from: usize, indent: usize) {
        let (variable, first, last) = (self.variable, &cases[0].key, &cases[cases.len() - 1].key);
        let fork = (from..first.len()).find(|&at| first[at] != last[at]).unwrap_or(first.len());
        if fork > from {
            let out = self.line(indent);
            match first[from..fork] {
                [byte] => put!(out, "if (", variable, "[", from, "] != ", Character(byte), ")\n"),
                ref common => {
                    put!(
                        out,
                        "if (memcmp(",
                        variable,
                        ".data()+",
                        from,
                        ", \"",
                        Escaped(&text::from_bytes(common))
                    );
                    put!(out, "\", ", common.len(), ") != 0)\n");
                }
            }
            self.line(indent).push_str("  break;\n");
        }
        if fork == first.len() {
            for (number, line) in cases[0].code.lines().enumerate() {
                let out = self.line(indent);
                out.push_str(line);
                if number == 0 {
                    put!(out, " // \"", Comment(&text::from_bytes(first)), "\"");
                }
                out.push('\n');
            }
            return;
        }
        let out = self.line(indent);
        put!(out, "switch (", variable, "[", fork, "]) {\n");
        self.line(indent).push_str("default: break;\n");
        for alike in cases.chunk_by(|a, b| a.key[fork] == b.key[fork]) {
            let out = self.line(indent);
            put!(out, "case ", Character(alike[0].key[fork]), ":\n");
            self.case_body(alike, fork + 1, indent + 2);
        }
        self.line(indent).push_str("}\n");
        self.line(indent).push_str("break;\n");
    }
}

/// A character literal.
struct Character(u8);

impl crate::Put for Character {
    fn put(&self, out: &mut String) {
        out.push('\'');
        match self.0 {
            b'\'' | b'\\' => out.extend(['\\', self.0.into()]),
            b' '..=b'~' => out.push(self.0.into()),
            byte => out.push_str(&format!("\\{byte:03o}")),
        }
        out.push('\'');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_prefixes_and_escapes_keys() {
        let mut out = CppWriter::new();
        write_string_switch(
            &mut out,
            "S",
            0,
            [("af'", "return 1;"), ("afx", "return 2;"), ("af'", "return 3;")],
        );
        let code: String = out.lines().map(|line| line.split(" //").next().unwrap().trim()).collect();
        assert_eq!(
            code,
            "switch (S.size()) {default: break;case 3:if (memcmp(S.data()+0, \"af\", 2) != 0)break;\
             switch (S[2]) {default: break;case '\\'':return 1;case 'x':return 2;}break;}"
        );
    }
}
