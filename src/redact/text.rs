//! The type of text that may leave cb.

use std::fmt::{self, Display, Write};
use std::ops::{Deref, Range};

use serde::Serialize;

/// Text that has passed the redactor, or was composed only of such text and cb's own words.
///
/// Whatever prints, answers or saves takes this type, so raw text cannot leave by accident.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Redacted(pub(super) String);

/// Composes [`Redacted`] text like `format!`, from `{}` placeholders and [`Harmless`] values.
#[macro_export]
macro_rules! safe {
    ($template:literal $(, $value:expr)* $(,)?) => {{
        // Has the compiler check the number of placeholders.
        let _ = || format!($template $(, stringify!($value))*);
        $crate::redact::Redacted::fill($template, &[$(&$value),*])
    }};
}

impl Redacted {
    /// Replaces each `{}` with the next value. Use it through [`safe!`].
    pub fn fill(template: &'static str, values: &[&dyn Harmless]) -> Self {
        let mut text = Self::default();
        for (index, literal) in template.split("{}").enumerate() {
            text.0.push_str(literal);
            if let Some(value) = values.get(index) {
                text.push(value);
            }
        }
        text
    }

    pub fn push(&mut self, value: impl Harmless) {
        write!(self.0, "{value}").expect("writing to a string cannot fail");
    }

    /// Appends a value and a newline.
    pub fn push_line(&mut self, value: impl Harmless) {
        self.push(value);
        self.0.push('\n');
    }

    pub fn join(values: impl IntoIterator<Item = impl Harmless>, separator: &'static str) -> Self {
        let mut text = Self::default();
        for (index, value) in values.into_iter().enumerate() {
            text.0.push_str(if index == 0 { "" } else { separator });
            text.push(value);
        }
        text
    }

    /// Returns a part. Cutting is safe here, because the redactor saw the whole.
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self(self.0[range].to_owned())
    }

    /// Returns the parts that `select` picks, such as `text.parts(str::lines)`.
    pub fn parts<'a, I: Iterator<Item = &'a str>>(
        &'a self,
        select: impl FnOnce(&'a str) -> I,
    ) -> impl Iterator<Item = Self> {
        select(&self.0).map(|part| self.part(part))
    }

    /// Returns a part that was borrowed from this text, such as `text.part(text.trim())`.
    pub fn part(&self, part: &str) -> Self {
        Self(self.own(part).to_owned())
    }

    /// Takes a part anew from this text, so that nothing from elsewhere can pass for one.
    fn own(&self, part: &str) -> &str {
        if part.is_empty() {
            return "";
        }
        &self.0[self.0.substr_range(part).expect("the part is of this text")]
    }

    /// Puts `prefix` before each of the lines that `select` picks, and a newline after. An empty line gets no space.
    #[inline(always)]
    pub fn prefixed<'a, I: Iterator<Item = &'a str>>(
        &'a self,
        prefix: &'static str,
        select: impl FnOnce(&'a str) -> I,
    ) -> Self {
        let mut text = String::with_capacity(self.len() + self.len() / 8);
        for line in select(&self.0).map(|line| self.own(line)) {
            if line.is_empty() {
                text.push_str(prefix.trim_end());
            } else {
                text.push_str(prefix);
                text.push_str(line);
            }
            text.push('\n');
        }
        Self(text)
    }

    pub fn replace(&self, from: &str, to: &'static str) -> Self {
        Self(self.0.replace(from, to))
    }

    /// Returns the text on one line of at most `characters`, with `…` where it was cut.
    pub fn one_line(&self, characters: usize) -> Self {
        let words = self
            .0
            .split_whitespace()
            .flat_map(|word| [" ", word])
            .skip(1);
        let mut line: Vec<char> = words
            .flat_map(str::chars)
            .take(characters.saturating_add(1))
            .collect();
        if line.len() > characters {
            line.truncate(characters.saturating_sub(1));
            line.push('…');
        }
        Self(line.into_iter().collect())
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Display for Redacted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl From<&'static str> for Redacted {
    fn from(words: &'static str) -> Self {
        Self(words.to_owned())
    }
}

/// A value that cannot hold a secret: redacted text, cb's own words, a number or a time.
pub trait Harmless: Display + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! harmless {
    ($($kind:ty),*) => {$(
        impl sealed::Sealed for $kind {}
        impl Harmless for $kind {}
    )*};
}

harmless!(
    Redacted,
    &'static str,
    bool,
    u8,
    u32,
    u64,
    usize,
    i32,
    i64,
    f32,
    f64
);
harmless!(
    jiff::Timestamp,
    jiff::civil::Date,
    uuid::Uuid,
    anstyle::Style,
    anstyle::Reset
);

impl<T: Harmless + ?Sized> sealed::Sealed for &T {}
impl<T: Harmless + ?Sized> Harmless for &T {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_that_looks_like_a_placeholder_stays_text() {
        assert_eq!(
            &*safe!("{} of {}", Redacted::from("{}"), 2_usize),
            "{} of 2"
        );
    }

    #[test]
    fn one_line_folds_space_and_cuts_between_characters() {
        let text = Redacted::from(" née\n  ici ");
        assert_eq!((&*text.one_line(7), &*text.one_line(3)), ("née ici", "né…"));
    }
}
