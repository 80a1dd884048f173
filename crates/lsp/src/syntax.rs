//! What the tokens of a text say by themselves. That is at hand at once, and for a statement that is half typed.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;
use td_fmt::structure::{Place, Role, Statement, Structure};
use td_syntax::{Kind, Piece, PieceKind};

/// Tokens are given by their positions.
pub struct Syntax {
    pub text: Arc<String>,
    pub pieces: Vec<Piece>,
    /// Without comments and directives.
    pub tokens: Vec<Piece>,
    pub structure: Structure,
}

/// A template argument, as it is declared.
pub struct Parameter {
    pub name: String,
    /// With its type and its default.
    pub declaration: String,
    /// The class that its type names, in lists or not.
    pub class: Option<String>,
}

impl Syntax {
    pub fn new(text: Arc<String>) -> Syntax {
        let pieces = td_syntax::pieces(&text);
        let tokens = pieces.iter().copied().filter(|it| matches!(it.kind, PieceKind::Token(_))).collect_vec();
        Syntax { structure: Structure::new(&text, &tokens), text, pieces, tokens }
    }

    pub fn kind(&self, token: usize) -> Kind {
        match self.tokens.get(token) {
            Some(&Piece { kind: PieceKind::Token(kind), .. }) => kind,
            _ => Kind::End,
        }
    }

    pub fn before(&self, token: usize) -> Kind {
        self.kind(token.wrapping_sub(1))
    }

    pub fn word(&self, token: usize) -> &str {
        self.tokens.get(token).map_or("", |token| &self.text[token.range()])
    }

    pub fn place(&self, token: usize) -> Place {
        self.structure.places[token]
    }

    pub fn statements(&self) -> &[Statement] {
        &self.structure.statements[1..]
    }

    /// The statement that holds the token, and then those around it.
    pub fn enclosing(&self, token: usize) -> impl Iterator<Item = &Statement> {
        let outer = |inner: &&Statement| Some(&self.structure.statements[inner.owner.statement()?]);
        std::iter::successors(Some(self.structure.statement_of(token)), outer)
    }

    /// The open brackets around the token, innermost first.
    pub fn openers(&self, token: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.place(token).opener, |&opener| self.place(opener).opener)
    }

    /// The bytes of some tokens, of which there must be one.
    pub fn bytes(&self, tokens: Range<usize>) -> Range<usize> {
        self.tokens[tokens.start].start as usize..self.tokens[tokens.end - 1].end as usize
    }

    /// Some tokens on one line, without comments.
    pub fn squeezed(&self, tokens: Range<usize>) -> String {
        let is_apart = |at: usize| at > tokens.start && self.tokens[at - 1].end < self.tokens[at].start;
        let text: String =
            tokens.clone().flat_map(|at| [if is_apart(at) { " " } else { "" }, self.word(at)]).collect();
        text.split_whitespace().join(" ")
    }

    /// The token that the cursor is in, or the word that it is just after.
    pub fn token_at(&self, offset: usize) -> Option<usize> {
        let next = self.tokens.partition_point(|token| (token.end as usize) < offset);
        let touching = (next..self.tokens.len()).take_while(|&at| self.tokens[at].start as usize <= offset);
        touching.max_by_key(|&at| matches!(self.kind(at), Kind::Name | Kind::Operator | Kind::Text))
    }

    /// What the commas part in the brackets that start at `opener`.
    pub fn items(&self, opener: usize) -> Vec<Range<usize>> {
        let depth = self.place(opener).depth + 1;
        let is_inside = |&at: &usize| {
            let place = self.place(at);
            place.depth > depth || place.depth == depth && place.role != Role::Closes
        };
        let end = opener + 1 + (opener + 1..self.tokens.len()).take_while(is_inside).count();
        let commas =
            (opener..end).filter(|&at| self.kind(at) == Kind::Comma && self.place(at).depth == depth);
        let bounds = std::iter::once(opener).chain(commas).chain([end]);
        bounds.tuple_windows().map(|(before, after)| before + 1..after).collect()
    }

    /// All before its block.
    pub fn header(&self, statement: &Statement) -> Range<usize> {
        let ends = |&at: &usize| matches!(self.kind(at), Kind::Semicolon | Kind::In | Kind::Then);
        let end = statement.opener.unwrap_or(statement.last + 1);
        statement.first..(statement.first + 1..end).find(ends).unwrap_or(end)
    }

    /// The name that a statement or the declaration of a field defines. That of a def may be several tokens, or none.
    pub fn name(&self, statement: &Statement) -> Range<usize> {
        let Range { start, end } = self.header(statement);
        match statement.keyword {
            Kind::Def | Kind::Defm => start + 1..statement.colon.unwrap_or(end).min(end),
            Kind::Class | Kind::Multiclass | Kind::Defvar | Kind::Deftype | Kind::Foreach => {
                start + 1..end.min(start + 2)
            }
            keyword if keyword.starts_declaration() || matches!(keyword, Kind::Name | Kind::Defset) => {
                self.declared_name(start..end).map_or(end..end, |name| name..name + 1)
            }
            _ => end..end,
        }
    }

    fn declared_name(&self, declaration: Range<usize>) -> Option<usize> {
        let end = declaration.clone().find(|&at| self.kind(at) == Kind::Equals).unwrap_or(declaration.end);
        end.checked_sub(1).filter(|&name| name > declaration.start && self.kind(name) == Kind::Name)
    }

    /// The class that a declaration's type names.
    pub fn class_in(&self, declaration: Range<usize>) -> Option<&str> {
        let name = self.declared_name(declaration.clone())?;
        (declaration.start..name).find(|&at| self.kind(at) == Kind::Name).map(|at| self.word(at))
    }

    pub fn parameters(&self, statement: &Statement) -> Vec<Parameter> {
        let opener = statement.first + 2;
        if !matches!(statement.keyword, Kind::Class | Kind::Multiclass) || self.kind(opener) != Kind::Less {
            return Vec::new();
        }
        let parameter = |item: Range<usize>| {
            let name = self.word(self.declared_name(item.clone())?).into();
            Some(Parameter {
                name,
                class: self.class_in(item.clone()).map(Into::into),
                declaration: self.squeezed(item),
            })
        };
        self.items(opener).into_iter().filter_map(parameter).collect()
    }

    pub fn parents(&self, statement: &Statement) -> impl Iterator<Item = &str> {
        let end = self.header(statement).end;
        let is_parent = |&at: &usize| self.kind(at) == Kind::Name && self.place(at).depth == 0;
        (statement.colon.unwrap_or(end)..end).filter(is_parent).map(|at| self.word(at))
    }

    /// The file name of each `include`, with its token.
    pub fn includes(&self) -> impl Iterator<Item = (usize, &str)> {
        let is_name = |&at: &usize| self.kind(at) == Kind::Text && self.before(at) == Kind::Include;
        (0..self.tokens.len()).filter(is_name).map(|at| (at, self.word(at).trim_matches('"')))
    }
}

/// The `//` lines just above the line that has `offset`, or else the comment at its end.
pub fn comment_on(text: &str, offset: usize) -> String {
    const MOST_LINES: usize = 40;
    fn words(line: &str) -> Option<&str> {
        let words = line.trim().strip_prefix("//")?.trim_start_matches('/');
        Some(words.strip_prefix(' ').unwrap_or(words))
            .filter(|words| !words.starts_with("==") && !words.starts_with("---"))
    }
    let start = text[..offset].rfind(['\n', '\r']).map_or(0, |end| end + 1);
    let is_header = |line: &&str| line.trim_start().starts_with("let ") && line.trim_end().ends_with(" in");
    let mut above =
        text[..start].lines().rev().skip_while(is_header).map_while(words).take(MOST_LINES).collect_vec();
    above.reverse();
    if above.is_empty() {
        let line = text[start..].split(['\n', '\r']).next().unwrap_or_default();
        let comment = td_syntax::pieces(line).into_iter().find(|piece| piece.kind == PieceKind::Comment);
        above.extend(comment.and_then(|comment| words(&line[comment.range()])));
    }
    above.join("\n").trim().into()
}
