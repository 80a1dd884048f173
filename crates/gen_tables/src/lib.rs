//! Generators for tables of plain data: searchable tables, command-line options and directives.
//! It must not know another generator, the command line or the file system.

pub mod directives;
pub mod options;
pub mod searchable;
