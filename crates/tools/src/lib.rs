//! What the subcommands compute: queries, the site of `browse`, and the comparison behind `verify`.
//! It must not know flags, the file system or a generator's insides.

pub mod equivalence;
pub mod query;
pub mod site;
