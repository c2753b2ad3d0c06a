//! TOML values that know their key and their place, so that every refusal can point at them.

use std::fmt::Display;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use bytesize::ByteSize;
use toml::de::{DeTable, DeValue};

use super::LONGEST_TIME;
use crate::error::{Error, Result, excerpt};

/// One value. An item of a list has the list's key.
#[derive(Clone)]
pub(super) struct Field<'a> {
    pub(super) key: &'a str,
    pub(super) key_span: Range<usize>,
    pub(super) span: Range<usize>,
    value: &'a DeValue<'a>,
}

/// The fields of a table, in the order of the file.
pub(super) struct Table<'a> {
    pub(super) fields: Vec<Field<'a>>,
    span: Range<usize>,
}

impl<'a> Table<'a> {
    pub(super) fn new(table: &'a DeTable<'a>, span: Range<usize>) -> Self {
        let fields = table.iter().map(|(key, value)| Field {
            key: key.get_ref(),
            key_span: key.span(),
            span: value.span(),
            value: value.get_ref(),
        });
        let mut fields = Vec::from_iter(fields);
        fields.sort_by_key(|field| field.key_span.start);
        Self { fields, span }
    }

    /// Refuses any other key than these.
    pub(super) fn with_keys(self, keys: &[&str]) -> Result<Self> {
        match self.fields.iter().find(|field| !keys.contains(&field.key)) {
            Some(Field { key, key_span, .. }) => {
                Err(Error::unknown("key", key, keys.iter().copied()).at(key_span.clone()))
            }
            None => Ok(self),
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.key == key)
    }

    /// Reads a field that may be missing.
    pub(super) fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Field<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub(super) fn require(&self, key: &str, example: &str) -> Result<&Field<'a>> {
        let missing = || self.error(format!("`{key}` is missing")).help(format!("add {example}"));
        self.get(key).ok_or_else(missing)
    }

    /// The items of a list that may be missing.
    pub(super) fn list(&self, key: &str, most: usize) -> Result<Vec<Field<'a>>> {
        Ok(self.optional(key, |field| field.list(most))?.unwrap_or_default())
    }

    pub(super) fn error(&self, message: impl Display) -> Error {
        Error::new(message).at(self.span.clone())
    }
}

impl<'a> Field<'a> {
    pub(super) fn error(&self, message: impl Display) -> Error {
        self.blame(Error::new(message))
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        error.at(self.span.clone())
    }

    fn expected(&self, what: &str) -> Error {
        let (key, found) = (excerpt(self.key), self.value.type_str());
        self.error(format!("`{key}` needs {what} here, not this {found}"))
    }

    pub(super) fn table(&self) -> Result<Table<'a>> {
        let table = self.value.as_table().ok_or_else(|| self.expected("a table"))?;
        Ok(Table::new(table, self.span.clone()))
    }

    pub(super) fn list(&self, most: usize) -> Result<Vec<Field<'a>>> {
        let items = self.value.as_array().ok_or_else(|| match self.value.is_table() {
            true => self.expected("a list").help(format!("a list of tables is [[{}]]", self.key)),
            false => self.expected("a list"),
        })?;
        if let Some(excess) = items.get(most) {
            let message = format!("`{}` has more than the limit of {most} items", self.key);
            return Err(Error::new(message).at(excess.span()));
        }
        let item = |item: &'a toml::Spanned<_>| Field {
            span: item.span(),
            value: item.get_ref(),
            ..self.clone()
        };
        Ok(items.iter().map(item).collect())
    }

    /// A string, without the space around it.
    pub(super) fn text(&self) -> Result<&'a str> {
        self.exact_text().map(str::trim)
    }

    pub(super) fn exact_text(&self) -> Result<&'a str> {
        self.value.as_str().ok_or_else(|| self.expected("text in quotes"))
    }

    pub(super) fn number(&self, range: RangeInclusive<u64>) -> Result<u64> {
        let number = self.value.as_integer().ok_or_else(|| self.expected("a whole number"))?;
        let number = u64::from_str_radix(number.as_str(), number.radix()).ok();
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            let (key, (least, most)) = (self.key, range.into_inner());
            self.error(format!("`{key}` is out of range: it must be from {least} to {most}"))
        })
    }

    /// Bytes, as a number or as text such as `16MiB`.
    pub(super) fn size(&self, most: u64) -> Result<usize> {
        let bytes = match self.value {
            DeValue::Integer(_) => self.number(0..=u64::MAX).unwrap_or(0),
            _ => {
                let text = self.text().map_err(|_| self.expected("a size such as \"16MiB\""))?;
                let refusal =
                    format!("`{}` is not a size such as `64KiB` or `16MiB`", excerpt(text));
                text.parse::<ByteSize>().map_err(|_| self.error(refusal))?.0
            }
        };
        usize::try_from(bytes).ok().filter(|_| (1..=most).contains(&bytes)).ok_or_else(|| {
            let (key, most) = (self.key, ByteSize(most));
            self.error(format!("`{key}` is out of range: it must be from 1 byte to {most:.0}"))
        })
    }

    pub(super) fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("true or false"))
    }

    pub(super) fn duration(&self) -> Result<Duration> {
        let text = self.text().map_err(|_| self.expected("a time such as \"100ms\""))?;
        duration(text).map_err(|message| self.error(message))
    }

    pub(super) fn probability(&self) -> Result<f64> {
        let number = match self.value {
            DeValue::Float(number) => number.as_str().parse().ok(),
            DeValue::Integer(number) => {
                i32::from_str_radix(number.as_str(), number.radix()).ok().map(f64::from)
            }
            _ => return Err(self.expected("a number from 0 to 1")),
        };
        number.filter(|number| (0.0..=1.0).contains(number)).ok_or_else(|| {
            self.error(format!("`{}` is out of range: it must be from 0 to 1", self.key))
                .help("it is a probability, so 10% is 0.1")
        })
    }
}

/// A time such as `100ms` or `1m 30s`.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let shown = excerpt(text);
    match humantime::parse_duration(&text.to_lowercase()) {
        Ok(time) if time <= LONGEST_TIME => Ok(time),
        Ok(_) | Err(humantime::DurationError::NumberOverflow) => {
            let limit = humantime::format_duration(LONGEST_TIME);
            Err(format!("`{shown}` is longer than the limit of {limit}"))
        }
        Err(_) => Err(format!("`{shown}` is not a time such as `100ms`, `1.5s` or `2m 30s`")),
    }
}
