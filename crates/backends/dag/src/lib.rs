//! Internal to tdforge: instruction, subtarget and scheduling generators.
