//! Internal to tdforge: SelectionDAG and FastISel generators.
