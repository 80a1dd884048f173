//! Generators for SelectionDAG: the selector, FastISel and the descriptions of nodes.
//! It must not know another generator, the command line or the file system.

pub mod dag_isel;
pub mod fast_isel;
pub mod sd_node_info;
