//! Source text, spans, interned names, diagnostics and how they are printed.
//! It must not know the language.

mod diagnostic;
mod files;
mod id_table;
pub mod image;
mod render;
mod suggest;
mod symbols;
pub mod text;

pub use diagnostic::{Diagnostic, Error, Note, Result, Severity, Subject, collect_all};
pub use files::{File, FileSystem, Found, INCLUDES_START, Location, MAX_SOURCE_BYTES, SourceMap, Span};
pub use id_table::IdTable;
pub use image::{Flat, Image};
pub use render::{render_human, render_json, to_json};
pub use suggest::{closest, nearest};
pub use symbols::{Symbol, Symbols};

/// As [`id_type!`], for an id that the cache stores.
#[macro_export]
macro_rules! stored_id_type {
    ($(#[$meta:meta])* $vis:vis $name:ident) => {
        $crate::id_type! {
            $(#[$meta])*
            #[derive(serde::Serialize, serde::Deserialize, bytemuck::Pod, bytemuck::Zeroable)]
            $vis $name
        }
    };
}

/// Declares a `u32` index type: `id_type! { /** Docs. */ pub RegisterId }`.
#[macro_export]
macro_rules! id_type {
    ($(#[$meta:meta])* $vis:vis $name:ident) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(transparent)]
        $vis struct $name(pub u32);

        impl $name {
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
