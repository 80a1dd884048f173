//! Internal to tdforge: SelectionDAG and FastISel generators.

pub mod dag_isel;
pub mod fast_isel;
