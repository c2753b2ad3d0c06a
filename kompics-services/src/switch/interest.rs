//! Which messages a tool wants.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Error;
use super::message::{Parts, check_fields, check_name};

/// A condition on a message's subject and fields. In a pattern, one `*` stands for any text.
///
/// As text it is the subject's pattern, then `NAME=PATTERN` for each field, and perhaps `@GROUP`.
///
/// ```
/// # use kompics_services::switch::Interest;
/// let interest = Interest::new("file.*").with("name", "*.vhd").in_group("fpu");
/// assert_eq!("file.* name=*.vhd @fpu".parse(), Ok(interest));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[must_use]
pub struct Interest {
    subject: Pattern,
    fields: Vec<(String, Pattern)>,
    group: Option<String>,
}

/// What a tool does about the messages of an [`Interest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    /// It gets the notifications.
    Listener,
    /// It sees the responses to the requests, whoever has made them.
    Observer,
    /// It answers the requests.
    Provider,
    /// It accepts the direct links.
    Acceptor,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Pattern {
    beginning: String,
    /// What follows the `*`, if there is one.
    end: Option<String>,
}

impl Interest {
    /// In the messages with such a subject that reach the tool's own group.
    pub fn new(subject: &str) -> Self {
        Self { subject: Pattern::new(subject), fields: Vec::new(), group: None }
    }

    /// Only in those that have this field, with such a value.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.fields.push((name.into(), Pattern::new(value)));
        self
    }

    /// In those that reach another group of the user's, in place of the tool's own.
    pub fn in_group(self, group: &str) -> Self {
        Self { group: Some(group.into()), ..self }
    }

    /// The group that it names, if any.
    pub fn group(&self) -> Option<&str> {
        self.group.as_deref()
    }

    /// Reads any number of interests from the words of their text.
    pub fn from_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<Vec<Self>, Error> {
        let mut interests: Vec<Self> = Vec::new();
        for word in words {
            let mut last = || {
                let orphan = || Error::Invalid(format!("a subject must come before `{word}`"));
                interests.pop().ok_or_else(orphan)
            };
            let interest = match (word.strip_prefix('@'), word.split_once('=')) {
                (Some(group), _) => match last()? {
                    Self { group: Some(first), .. } => {
                        let message = format!("an interest has one group, not @{first} and {word}");
                        return Err(Error::Invalid(message));
                    }
                    last => last.in_group(group),
                },
                (_, Some((name, value))) => last()?.with(name, value),
                _ => Self::new(word),
            };
            interests.push(interest);
        }
        interests.iter().try_for_each(Self::check).map(|()| interests)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let fields = Vec::from_iter(self.fields.iter().map(|(name, it)| (name, it.text())));
        check_fields(fields.iter().map(|(name, value)| (name.as_str(), value.as_str())))?;
        let mut patterns = self.fields.iter().map(|(_, value)| value).chain([&self.subject]);
        if let Some(odd) = patterns.find(|it| it.end.as_ref().is_some_and(|end| end.contains('*')))
        {
            return Err(Error::Invalid(format!("`{}` has more than one `*`", odd.text())));
        }
        self.group.iter().try_for_each(|group| check_name("group", group))?;
        let subject = self.subject.text();
        check_name("subject", &subject.replace('*', "x"))
            .or_else(|_| check_name("subject", &subject))
    }

    /// The one subject that it can match, if there is only one.
    pub(super) fn exact_subject(&self) -> Option<&str> {
        self.subject.end.is_none().then_some(&self.subject.beginning)
    }

    pub(super) fn matches_subject(&self, message: &Parts) -> bool {
        self.subject.matches(message.subject)
    }

    #[inline]
    pub(super) fn matches_fields(&self, message: &Parts) -> bool {
        self.fields.iter().all(|(wanted, pattern)| {
            let first = message.fields().find(|(name, _)| *name == wanted.as_bytes());
            first.is_some_and(|(_, value)| pattern.matches(value))
        })
    }
}

impl FromStr for Interest {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let several = |_| Error::Invalid("an interest has exactly one subject".into());
        let [only] = Self::from_words(text.split_whitespace())?.try_into().map_err(several)?;
        Ok(only)
    }
}

impl Pattern {
    fn new(text: &str) -> Self {
        match text.split_once('*') {
            Some((beginning, end)) => Self { beginning: beginning.into(), end: Some(end.into()) },
            None => Self { beginning: text.into(), end: None },
        }
    }

    fn text(&self) -> String {
        self.end.iter().fold(self.beginning.clone(), |beginning, end| beginning + "*" + end)
    }

    fn matches(&self, text: &[u8]) -> bool {
        text.strip_prefix(self.beginning.as_bytes()).is_some_and(|rest| match &self.end {
            Some(end) => rest.ends_with(end.as_bytes()),
            None => rest.is_empty(),
        })
    }
}
