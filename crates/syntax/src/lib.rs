//! Internal to tdforge.
