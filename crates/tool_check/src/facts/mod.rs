//! What several rules need to know, beyond the models.

pub mod alias_gaps;
pub mod cpp;
pub mod discards;
pub mod encoded;
pub mod logic;
pub mod losses;
pub mod overwrites;
pub mod ranges;
pub mod registers;
pub mod selections;
pub mod shadows;
pub mod solver;
pub mod syntax;
pub mod terminators;
pub mod text;
pub mod twins;
pub mod words;
