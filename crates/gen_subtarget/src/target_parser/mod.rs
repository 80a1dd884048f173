//! Tables for LLVM's target parser, which knows processors and features without linking their targets.

pub mod arm;
pub mod features;
pub mod riscv;
mod riscv_tuning;
