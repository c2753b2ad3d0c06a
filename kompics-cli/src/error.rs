//! Why a command was refused, with the place in a file and a way out.

use std::fmt::Display;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::file::Source;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input, or something that the system would not do. The exit status is 2.
#[derive(Debug)]
pub(crate) struct Error {
    message: String,
    help: Option<String>,
    span: Option<Range<usize>>,
    source: Option<Arc<Source>>,
}

/// As many names as are worth listing in a message.
const MOST_LISTED: usize = 12;

impl Error {
    pub(crate) fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), help: None, span: None, source: None }
    }

    /// A name that is none of the `valid` ones. The help gives the nearest.
    pub(crate) fn unknown<'a>(
        kind: &str,
        name: &str,
        valid: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let (valid, name) = (Vec::from_iter(valid), excerpt(name));
        let error = Self::new(format!("unknown {kind} `{name}`"));
        let name = name.to_lowercase();
        // A name that has only been cut short is nearer than any short one.
        let distance = |other: &&&str| {
            let other = other.to_lowercase();
            let edits = strsim::osa_distance(&name, &other);
            (edits > 1 && !other.contains(&name), edits)
        };
        match valid.iter().min_by_key(distance) {
            None => error,
            Some(nearest) if (2..=MOST_LISTED).contains(&valid.len()) => {
                error.help(format!("did you mean `{nearest}`? The choices: {}", valid.join(", ")))
            }
            Some(nearest) => error.help(format!("did you mean `{nearest}`?")),
        }
    }

    pub(crate) fn help(self, help: impl Display) -> Self {
        Self { help: Some(help.to_string()), ..self }
    }

    /// Names the offending bytes of the file.
    pub(crate) fn at(self, span: Range<usize>) -> Self {
        Self { span: Some(span), ..self }
    }

    pub(crate) fn within(self, source: &Arc<Source>) -> Self {
        Self { source: Some(source.clone()), ..self }
    }

    pub(crate) fn print(&self) {
        // There is nowhere left to report a failure to report.
        let _ = writeln!(anstream::stderr(), "{}", self.render());
    }

    pub(crate) fn render(&self) -> String {
        let mut group = Group::with_title(Level::ERROR.primary_title(&self.message));
        if let Some(source) = &self.source {
            let mark = AnnotationKind::Primary.span(self.span.clone().unwrap_or_default());
            group =
                group.element(Snippet::source(&source.text).path(&source.path).annotation(mark));
        }
        let help = self.help.iter().map(|help| Level::HELP.message(help));
        Renderer::styled().render(&[group.elements(help)])
    }
}

/// The beginning of a user's text, short and safe enough to quote in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LONGEST: usize = 64;
    let end = text.floor_char_boundary(LONGEST);
    text[..end].replace(char::is_control, " ") + if end < text.len() { "…" } else { "" }
}
