//! Internal to tdforge: GlobalISel generators.
