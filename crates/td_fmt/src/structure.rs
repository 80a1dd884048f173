//! Which statement and which brackets each token is in.
//!
//! The parser cannot say: it reads only one side of each `#ifdef`, and drops a statement that is half typed.

use td_syntax::{Kind, Piece, PieceKind};

/// Deeper than the parser allows, so only disabled text gets there.
const DEEPEST: usize = td_syntax::MAX_NESTING + 1;

#[derive(Clone, Copy, PartialEq, Default)]
pub enum Role {
    #[default]
    Plain,
    StartsStatement,
    OpensBlock,
    ClosesBlock,
    /// The bracket of a value, a type or a list of arguments.
    Opens,
    /// The parenthesis of a dag.
    OpensDag,
    Closes,
    /// The `:` before the parents.
    Derives,
}

/// Tokens and statements are given by their positions. A comment has the place of what is before it.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub role: Role,
    /// The innermost; for a brace of a block, the one that the block belongs to.
    pub statement: usize,
    /// The innermost open bracket, which for a closing one is its own.
    pub opener: Option<usize>,
    /// How many are open.
    pub depth: u32,
    /// The first token of the item of a list that it is in, or of the value after a `=`.
    pub item: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    File,
    /// It is in this statement's braces.
    Block(usize),
    /// It follows this statement's `in`, `then` or `else`.
    Header(usize),
}

impl Owner {
    pub fn statement(self) -> Option<usize> {
        match self {
            Owner::File => None,
            Owner::Block(statement) | Owner::Header(statement) => Some(statement),
        }
    }
}

/// The items of a body count as statements.
pub struct Statement {
    pub first: usize,
    /// With the statements inside it.
    pub last: usize,
    pub keyword: Kind,
    pub owner: Owner,
    /// The `:` before its parents.
    pub colon: Option<usize>,
    /// The braces of its block.
    pub opener: Option<usize>,
    pub closer: Option<usize>,
    /// Whether it is an `if` that may still get an `else`.
    awaits_else: bool,
}

pub struct Structure {
    pub places: Vec<Place>,
    /// The first is a stand-in, for what is in no statement.
    pub statements: Vec<Statement>,
}

#[derive(Clone)]
struct State {
    /// The statement that is going on, or else the last that ended.
    statement: usize,
    /// What the next token belongs to, if it starts a statement.
    next: Option<Owner>,
    blocks: Vec<usize>,
    /// Each with the item that it is in.
    brackets: Vec<(usize, usize)>,
    item: Option<usize>,
    previous: Kind,
}

impl Structure {
    /// `tokens` are the pieces of `text` without its white space.
    pub fn new(text: &str, tokens: &[Piece]) -> Self {
        let nothing = Statement {
            first: 0,
            last: 0,
            keyword: Kind::End,
            owner: Owner::File,
            colon: None,
            opener: None,
            closer: None,
            awaits_else: false,
        };
        let mut structure = Structure { places: Vec::with_capacity(tokens.len()), statements: vec![nothing] };
        let (blocks, brackets) = Default::default();
        let mut state = State {
            statement: 0,
            next: Some(Owner::File),
            blocks,
            brackets,
            item: None,
            previous: Kind::End,
        };
        // For each open conditional: how things stood before it, and whether its text is not TableGen.
        let mut conditionals: Vec<(State, bool)> = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            if token.kind == PieceKind::Directive {
                match (&text[token.range()], conditionals.last_mut()) {
                    ("#else", Some((before, is_junk))) => (state, *is_junk) = (before.clone(), false),
                    ("#endif", _) => state = conditionals.pop().filter(|it| it.1).map_or(state, |it| it.0),
                    (text, _) if text.starts_with("#if") => conditionals.push((state.clone(), false)),
                    _ => {}
                }
            } else if let Some((_, is_junk)) = conditionals.last_mut() {
                *is_junk |= token.kind == PieceKind::Token(Kind::Error);
            }
            let mut place = state.place(Role::Plain, at);
            if let PieceKind::Token(kind) = token.kind {
                place = structure.place(&mut state, at, kind, tokens);
                structure.statements[place.statement].last = at;
            }
            structure.places.push(place);
        }
        for inner in (0..structure.statements.len()).rev() {
            let Statement { last, owner, .. } = structure.statements[inner];
            if let Some(outer) = owner.statement() {
                structure.statements[outer].last = last.max(structure.statements[outer].last);
            }
        }
        structure
    }

    pub fn statement_of(&self, token: usize) -> &Statement {
        &self.statements[self.places[token].statement]
    }

    fn place(&mut self, state: &mut State, at: usize, kind: Kind, tokens: &[Piece]) -> Place {
        let previous = std::mem::replace(&mut state.previous, kind);
        let keyword = self.statements[state.statement].keyword;
        if state.next.is_none() && (kind.starts_statement() || kind == Kind::Include) {
            state.end_statement();
        }
        let has_body = state.next.is_none()
            && matches!(keyword, Kind::Def | Kind::Class | Kind::Multiclass | Kind::Defset);
        match kind {
            Kind::OpenBrace
                if state.brackets.is_empty()
                    && (has_body || matches!(state.next, Some(Owner::Header(_)))) =>
            {
                self.statements[state.statement].opener = Some(at);
                if state.blocks.len() < DEEPEST {
                    state.blocks.push(state.statement);
                }
                state.end_statement();
                return state.place(Role::OpensBlock, at);
            }
            Kind::CloseBrace if state.brackets.is_empty() => {
                state.statement = state.blocks.pop().unwrap_or(0);
                self.statements[state.statement].closer = Some(at);
                state.end_statement();
                return state.place(Role::ClosesBlock, at);
            }
            Kind::Else => {
                while let Statement { awaits_else: false, owner: Owner::Header(outer), .. } =
                    self.statements[state.statement]
                {
                    state.statement = outer;
                }
                self.statements[state.statement].awaits_else = false;
                state.next = Some(Owner::Header(state.statement));
                return state.place(Role::Plain, at);
            }
            _ => {}
        }
        if let Some(owner) = state.next.take() {
            (state.statement, state.item) = (self.statements.len(), None);
            let awaits_else = kind == Kind::If;
            self.statements.push(Statement {
                first: at,
                last: at,
                keyword: kind,
                owner,
                colon: None,
                opener: None,
                closer: None,
                awaits_else,
            });
            return state.place(Role::StartsStatement, at);
        }
        if state.item.is_some_and(|item| {
            starts_another_value(tokens[item].kind == PieceKind::Token(Kind::Operator), previous, kind)
        }) {
            // No comma follows a dag's operator.
            state.item = state.item.filter(|_| {
                state.brackets.last().is_none_or(|&(opener, _)| self.places[opener].role != Role::OpensDag)
            });
        }
        state.item.get_or_insert(at);
        let mut place = state.place(Role::Plain, at);
        match kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace | Kind::Less => {
                let is_call = previous == Kind::Operator || previous == Kind::Greater && place.item != at;
                place.role = if kind == Kind::OpenParen && !is_call { Role::OpensDag } else { Role::Opens };
                if state.brackets.len() < DEEPEST {
                    state.brackets.push((at, place.item));
                }
                state.item = None;
            }
            Kind::CloseParen | Kind::CloseBracket | Kind::CloseBrace | Kind::Greater => {
                place.role = Role::Closes;
                state.item = state.brackets.pop().map(|(_, item)| item);
            }
            Kind::Colon if place.depth == 0 => {
                (place.role, state.item) = (Role::Derives, None);
                self.statements[state.statement].colon = Some(at);
            }
            Kind::Comma | Kind::Equals => state.item = None,
            Kind::In | Kind::Then => {
                state.brackets.clear();
                state.next = Some(Owner::Header(state.statement));
            }
            Kind::Semicolon => state.end_statement(),
            Kind::Text if previous == Kind::Include => state.end_statement(),
            _ => {}
        }
        place
    }
}

/// Whether `next` cannot go on with the value that `previous` is in.
fn starts_another_value(is_in_operator: bool, previous: Kind, next: Kind) -> bool {
    use Kind::*;
    let may_end = matches!(previous, Name | DagName | Question | Greater | CloseParen | CloseBracket);
    let is_operands = next == OpenParen && previous == Greater && is_in_operator;
    let may_start = matches!(next, Name | DagName | Question | Operator | OpenParen | Text | CodeText)
        || matches!(next, Number | Negative | Binary | True | False);
    may_end && may_start && !is_operands
}

impl State {
    fn place(&self, role: Role, at: usize) -> Place {
        let (opener, depth) = (self.brackets.last().map(|(opener, _)| *opener), self.brackets.len() as u32);
        Place { role, statement: self.statement, opener, depth, item: self.item.unwrap_or(at) }
    }

    fn end_statement(&mut self) {
        self.brackets.clear();
        self.next = Some(self.blocks.last().map_or(Owner::File, |&block| Owner::Block(block)));
    }
}
