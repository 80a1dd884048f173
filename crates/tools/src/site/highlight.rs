//! A source file as lines of HTML.

use std::fmt::Write;

use td_source::File;
use td_source::text::lossy;
use td_syntax::{Kind, PieceKind};

/// A name that leads to a subject. Its offsets are within the file.
pub struct Link {
    pub start: usize,
    pub end: usize,
    pub subject: usize,
    pub class: &'static str,
}

fn style(kind: PieceKind) -> &'static str {
    match kind {
        PieceKind::Comment => "comment",
        PieceKind::Directive => "keyword",
        PieceKind::Token(kind) if kind.is_keyword() => "keyword",
        PieceKind::Token(Kind::Text | Kind::CodeText) => "string",
        PieceKind::Token(Kind::Operator | Kind::DagName) => "operator",
        PieceKind::Token(Kind::Number | Kind::Negative | Kind::Binary) => "number",
        _ => "",
    }
}

pub fn lines(file: &File, mut links: Vec<Link>) -> Vec<String> {
    // Where a pasted name starts with a variable, the variable's link comes first and wins.
    links.sort_by_key(|link| link.start);
    let mut links = links.into_iter().peekable();
    let (text, mut lines) = (&file.text, vec![String::new()]);
    for piece in td_syntax::pieces(text) {
        let (range, style) = (piece.range(), style(piece.kind));
        while links.next_if(|link| link.start < range.start).is_some() {}
        let link = links.next_if(|link| link.start == range.start && link.end <= range.end);
        for (index, part) in lossy(&text[range]).replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
            if index > 0 {
                lines.push(String::new());
            }
            let (line, part) = (lines.len() - 1, part.replace('&', "&amp;").replace('<', "&lt;"));
            let _ = match &link {
                Some(Link { subject, class, .. }) => {
                    write!(lines[line], "<a class='{class} {style}' href='#{subject}'>{part}</a>")
                }
                None if style.is_empty() => lines[line].write_str(&part),
                None => write!(lines[line], "<span class={style}>{part}</span>"),
            };
        }
    }
    lines
}
