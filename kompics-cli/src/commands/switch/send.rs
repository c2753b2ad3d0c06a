//! `switch notify` and `switch request`.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::time::Duration;

use kompics_services::switch::limits::BODY_BYTES;
use kompics_services::switch::{Message, Tool};

use super::{Outcome, Seat, pump};
use crate::error::{Error, Result, excerpt};
use crate::file;

/// Send a notification to whoever is interested
#[derive(clap::Args)]
pub(super) struct Notify {
    #[command(flatten)]
    content: Content,
    /// Send one for each line of standard input, with the line as its body
    #[arg(long, conflicts_with_all = ["body", "stdin"])]
    lines: bool,
    #[command(flatten)]
    seat: Seat,
}

/// Have one provider answer a request, and print the response
#[derive(clap::Args)]
pub(super) struct Request {
    #[command(flatten)]
    content: Content,
    /// Ask only this provider: TOOL, TOOL@HOST or @HOST
    #[arg(long, value_name = "PROVIDER")]
    to: Option<String>,
    /// How long to wait for the answer
    #[arg(long, value_name = "TIME", value_parser = file::duration, default_value = "10s")]
    timeout: Duration,
    /// Make a direct link to a `provide --link`, and join standard input and output to it
    #[arg(long, conflicts_with = "stdin")]
    link: bool,
    #[command(flatten)]
    seat: Seat,
}

#[derive(clap::Args)]
struct Content {
    /// What the message is about
    subject: String,
    /// NAME=VALUE for each field, and @GROUP to send to another group than the tool's
    #[arg(value_name = "FIELD")]
    words: Vec<String>,
    /// The message's body
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<OsString>,
    /// Read the body from standard input
    #[arg(long, conflicts_with = "body")]
    stdin: bool,
}

impl Notify {
    pub(super) fn execute(self) -> Outcome {
        let (message, mut tool) = (self.content.heading()?, self.seat.join("notify")?);
        let sent = match self.lines {
            true => notify_lines(&mut tool, &message),
            false => Ok(tool.queue(&message.with_body(&self.content.body()?))?),
        };
        sent.and_then(|()| Ok(tool.flush()?))
    }
}

fn notify_lines(tool: &mut Tool, heading: &Message) -> Outcome {
    let (mut input, mut line) = (BufReader::with_capacity(64 << 10, io::stdin()), Vec::new());
    let longest = (BODY_BYTES + "\r\n".len()) as u64;
    while input.by_ref().take(longest).read_until(b'\n', &mut line).map_err(unreadable)? > 0 {
        let body = line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).unwrap_or(&line);
        let message = heading.clone().with_body(body);
        // None may wait for a line that has yet to be typed.
        if input.buffer().contains(&b'\n') {
            tool.queue(&message)?
        } else {
            tool.notify(&message)?
        }
        line.clear();
    }
    Ok(())
}

impl Request {
    pub(super) fn execute(self) -> Outcome {
        let (message, mut tool) = (self.content.heading()?, self.seat.join("request")?);
        let body = self.content.body()?;
        let (message, timeout) = (message.with_body(&body), self.timeout);
        if self.link {
            let link = match &self.to {
                Some(provider) => tool.link_to(provider, &message, timeout)?,
                None => tool.link(&message, timeout)?,
            };
            return pump::both_ways(link, io::stdin(), io::stdout()).map(drop);
        }
        let response = match &self.to {
            Some(provider) => tool.request_from(provider, &message, timeout)?,
            None => tool.request(&message, timeout)?,
        };
        pump::print(response.body()).map(drop)
    }
}

impl Content {
    fn heading(&self) -> Result<Message<'_>> {
        if self.words.iter().filter(|word| word.starts_with('@')).count() > 1 {
            return Err(Error::new("a message goes to one group").help("name one above them all"));
        }
        self.words.iter().try_fold(Message::new(&self.subject), |message, word| {
            match (word.strip_prefix('@'), word.split_once('=')) {
                (Some(group), _) => Ok(message.to_group(group)),
                (_, Some((name, value))) => Ok(message.with(name, value)),
                _ => {
                    Err(Error::new(format!("`{}` is neither NAME=VALUE nor @GROUP", excerpt(word)))
                        .help("a body goes after --body"))
                }
            }
        })
    }

    fn body(&self) -> Result<Vec<u8>> {
        match self.stdin {
            true => pump::read_body(io::stdin()).map_err(unreadable),
            false => Ok(self.body.clone().unwrap_or_default().into_encoded_bytes()),
        }
    }
}

fn unreadable(error: io::Error) -> Error {
    Error::new(format!("cannot read standard input: {error}"))
}
