//! Messages, and their bytes.
//!
//! A tool sends the group, the subject, the fields and the body. Its agent puts the user, the tool and
//! the host in front. Nobody decodes more than it looks at, and the bytes are passed on as they are.

use std::fmt;

use super::Error;
use super::limits::{BODY_BYTES, FIELD_BYTES, HOST_BYTES, NAME_BYTES};

/// A notification or a request that is to be sent. Interests look at its subject and its fields.
///
/// ```
/// # use kompics_services::switch::Message;
/// let saved = Message::new("file.saved").with("name", "alu.vhd").with_body("entity alu is");
/// let for_the_team = saved.to_group("design");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Message<'a> {
    subject: &'a str,
    pub(super) group: Option<&'a str>,
    fields: Vec<(&'a str, &'a str)>,
    body: &'a [u8],
}

impl<'a> Message<'a> {
    /// With no fields and no body, for the sender's own group.
    #[inline]
    pub fn new(subject: &'a str) -> Self {
        Self { subject, group: None, fields: Vec::new(), body: &[] }
    }

    /// Adds a field. Its value is any text.
    pub fn with(mut self, name: &'a str, value: &'a str) -> Self {
        self.fields.push((name, value));
        self
    }

    /// Sets the body, which the switcher does not look into.
    pub fn with_body(self, body: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { body: body.as_ref(), ..self }
    }

    /// Sends it to another group of the user's. It reaches the tools of that group and of those below.
    pub fn to_group(self, group: &'a str) -> Self {
        Self { group: Some(group), ..self }
    }

    /// Appends nothing if it is out of bounds.
    pub(super) fn encode(&self, home: &str, bytes: &mut Vec<u8>) -> Result<(), Error> {
        check_name("subject", self.subject)?;
        let field_bytes = check_fields(self.fields.iter().copied())?;
        check_body(self.body)?;
        put_name(bytes, self.group.unwrap_or(home));
        put_name(bytes, self.subject);
        bytes.extend_from_slice(&field_bytes.to_le_bytes());
        for (name, value) in &self.fields {
            put_name(bytes, name);
            bytes.extend_from_slice(&(value.len() as u16).to_le_bytes());
            bytes.extend_from_slice(value.as_bytes());
        }
        bytes.extend_from_slice(self.body);
        Ok(())
    }
}

/// A message that has arrived. A response has the subject, fields and group of its request.
#[derive(Clone, PartialEq, Eq)]
pub struct Delivery(pub(super) Box<[u8]>);

impl Delivery {
    /// What it is about.
    #[inline]
    pub fn subject(&self) -> &str {
        text(self.parts().subject)
    }

    /// The value of the first field with this name.
    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields().find_map(|(found, value)| (found == name).then_some(value))
    }

    /// Each field's name and value.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.parts().fields().map(|(name, value)| (text(name), text(value)))
    }

    /// Its body.
    #[inline]
    pub fn body(&self) -> &[u8] {
        self.parts().body
    }

    /// The group that it was sent to.
    pub fn group(&self) -> &str {
        text(self.parts().group)
    }

    /// The sender's user, as the kernel of its host has told. One with no name is a number.
    pub fn user(&self) -> &str {
        self.origin(0)
    }

    /// The name that the sender has given itself.
    pub fn tool(&self) -> &str {
        self.origin(1)
    }

    /// The sender's host.
    pub fn host(&self) -> &str {
        self.origin(2)
    }

    fn origin(&self, index: usize) -> &str {
        let mut rest = &*self.0;
        text(std::iter::from_fn(|| take_name(&mut rest)).nth(index).unwrap_or_default())
    }

    #[inline]
    fn parts(&self) -> Parts<'_> {
        Parts::of_stamped(&self.0).unwrap_or_default()
    }
}

impl fmt::Debug for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (subject, fields) = (self.subject(), Vec::from_iter(self.fields()));
        let (tool, host, length) = (self.tool(), self.host(), self.body().len());
        write!(f, "{subject} {fields:?} <{length} bytes> from {tool}@{host}")
    }
}

/// What an agent puts in front of a tool's messages.
pub(super) fn stamp(user: &str, tool: &str, host: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    [user, tool, host].into_iter().for_each(|name| put_name(&mut bytes, name));
    bytes
}

/// A message's bytes, told apart.
#[derive(Clone, Copy, Default)]
pub(super) struct Parts<'a> {
    pub(super) group: &'a [u8],
    pub(super) subject: &'a [u8],
    fields: &'a [u8],
    /// All of the above.
    pub(super) heading: &'a [u8],
    body: &'a [u8],
}

impl<'a> Parts<'a> {
    #[inline]
    pub(super) fn of(bytes: &'a [u8]) -> Option<Self> {
        let mut body = bytes;
        let (group, subject) = (take_name(&mut body)?, take_name(&mut body)?);
        let fields = take_text(&mut body)?;
        Some(Self { group, subject, fields, heading: &bytes[..bytes.len() - body.len()], body })
    }

    #[inline]
    pub(super) fn of_stamped(mut bytes: &'a [u8]) -> Option<Self> {
        for _ in 0..3 {
            take_name(&mut bytes)?;
        }
        Self::of(bytes)
    }

    /// Whether [`Message::encode`] could have made it.
    pub(super) fn is_valid(&self) -> bool {
        let mut length = 0;
        let are_fields_valid = self.fields().all(|(name, value)| {
            length += 3 + name.len() + value.len();
            is_name(name) && str::from_utf8(value).is_ok()
        });
        are_fields_valid
            && length == self.fields.len()
            && is_name(self.subject)
            && self.body.len() <= BODY_BYTES
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> + use<'a> {
        let mut rest = self.fields;
        std::iter::from_fn(move || Some((take_name(&mut rest)?, take_text(&mut rest)?)))
    }
}

/// Names leave out what the text of an interest or of a provider gives a meaning.
#[inline]
fn is_name(name: &[u8]) -> bool {
    let is_plain = |byte: &u8| *byte > b' ' && !matches!(byte, b'*' | b'=' | b'@' | 0x7f);
    (1..=NAME_BYTES).contains(&name.len())
        && name.iter().fold(true, |so_far, byte| so_far & is_plain(byte))
        && (name.is_ascii() || str::from_utf8(name).is_ok())
}

#[inline]
pub(super) fn check_name(kind: &str, name: &str) -> Result<(), Error> {
    if is_name(name.as_bytes()) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "`{}` cannot be a {kind}: that is 1 to {NAME_BYTES} bytes, with no space, `*`, `=` or `@`",
        name[..name.floor_char_boundary(64)].escape_debug()
    )))
}

pub(super) fn check_host(name: &str) -> Result<(), Error> {
    check_name("host", name)?;
    let excess = || Error::Invalid(format!("a host's name has at most {HOST_BYTES} bytes"));
    (name.len() <= HOST_BYTES).then_some(()).ok_or_else(excess)
}

/// Returns how many bytes they take.
pub(super) fn check_fields<'a>(
    fields: impl Iterator<Item = (&'a str, &'a str)>,
) -> Result<u16, Error> {
    let mut length = 0;
    for (name, value) in fields {
        check_name("field's name", name)?;
        length += 3 + name.len() + value.len();
    }
    u16::try_from(length).map_err(|_| {
        Error::Invalid(format!("the fields take {length} bytes, and the limit is {FIELD_BYTES}"))
    })
}

pub(super) fn check_body(body: &[u8]) -> Result<(), Error> {
    let excess = || Error::Invalid(format!("a body has at most {} MiB", BODY_BYTES >> 20));
    (body.len() <= BODY_BYTES).then_some(()).ok_or_else(excess)
}

#[inline]
pub(super) fn put_name(bytes: &mut Vec<u8>, name: &str) {
    bytes.push(u8::try_from(name.len()).expect("names are checked where they come in"));
    bytes.extend_from_slice(name.as_bytes());
}

#[inline]
pub(super) fn take_name<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = *bytes.split_off_first()?;
    bytes.split_off(..usize::from(length))
}

#[inline]
fn take_text<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = u16::from_le_bytes(bytes.split_off(..2)?.try_into().ok()?);
    bytes.split_off(..usize::from(length))
}

/// The sender's agent has checked it.
#[inline]
fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_default()
}
