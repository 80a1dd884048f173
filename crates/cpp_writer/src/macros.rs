//! Preprocessor lines.

use crate::{CppWriter, wln};

/// `#ifdef NAME`, the body, `#endif`. The macro stays defined.
pub fn ifdef<T>(out: &mut CppWriter, name: &str, body: impl FnOnce(&mut CppWriter) -> T) -> T {
    wln!(out, "#ifdef {name}");
    let result = body(out);
    wln!(out, "#endif // {name}\n");
    result
}

/// Defines a macro, unless the including file has.
pub fn default_macro(out: &mut CppWriter, name: &str, definition: &str) {
    wln!(out, "#ifndef {name}\n#define {name}{definition}\n#endif");
}
