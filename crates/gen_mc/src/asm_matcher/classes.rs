//! The C++ names of match classes.

use std::ops::Deref;

use llvm_model::matcher::{self, Kind};

pub struct Class<'a, 'r> {
    model: &'a matcher::Class<'r>,
    /// What follows `MCK_`.
    pub name: String,
    pub render_method: &'a str,
}

impl<'r> Deref for Class<'_, 'r> {
    type Target = matcher::Class<'r>;

    fn deref(&self) -> &Self::Target {
        self.model
    }
}

pub struct Classes<'a, 'r> {
    model: &'a matcher::Classes<'r>,
    pub all: Vec<Class<'a, 'r>>,
}

impl<'r> Deref for Classes<'_, 'r> {
    type Target = matcher::Classes<'r>;

    fn deref(&self) -> &Self::Target {
        self.model
    }
}

impl<'a, 'r> Classes<'a, 'r> {
    pub fn name(model: &'a matcher::Classes<'r>) -> Self {
        let named = |model: &'a matcher::Class<'r>| {
            let name = match model.kind {
                Kind::Token => identifier(&model.origin),
                Kind::Registers if model.origin.is_empty() => format!("Reg{}", model.set),
                Kind::RegistersByMode => format!("RegByHwMode_{}", model.origin),
                Kind::Registers | Kind::User => model.name.clone(),
            };
            let render_method = match model.kind {
                Kind::Registers | Kind::RegistersByMode => "addRegOperands",
                Kind::Token | Kind::User => &model.render_method,
            };
            Class { model, name, render_method }
        };
        Classes { model, all: model.all.iter().map(named).collect() }
    }
}

/// Spells any text with the characters of a C++ name.
pub fn identifier(text: &str) -> String {
    let mut name = String::with_capacity(text.len() + 8);
    for &byte in td_source::text::to_bytes(text).iter() {
        match byte {
            _ if byte.is_ascii_alphanumeric() => name.push(byte.into()),
            b'*' => name.push_str("_STAR_"),
            b'%' => name.push_str("_PCT_"),
            b':' => name.push_str("_COLON_"),
            b'!' => name.push_str("_EXCLAIM_"),
            b'.' => name.push_str("_DOT_"),
            b'<' => name.push_str("_LT_"),
            b'>' => name.push_str("_GT_"),
            b'-' => name.push_str("_MINUS_"),
            b'#' => name.push_str("_HASH_"),
            // The format widens the byte as a signed `char`.
            _ => name.push_str(&format!("_{}_", byte as i8 as u32)),
        }
    }
    name
}
