//! `switch listen`.

use base64::prelude::*;
use kompics_services::switch::{Delivery, Event, Role};
use serde_json::{Map, Value, json};

use super::pump::print;
use super::{Outcome, Seat};

/// Print the notifications that match, one on each line
#[derive(clap::Args)]
pub(super) struct Listen {
    /// A subject, then NAME=VALUE for each field that must match, and perhaps @GROUP; then more of the
    /// same. One * in a subject or a value stands for any text
    #[arg(required = true, value_name = "INTEREST")]
    interests: Vec<String>,
    /// Print the responses to the requests that match, in place of notifications
    #[arg(long)]
    responses: bool,
    /// Stop after so many messages
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// Print a JSON object for each message, and for each gap
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    seat: Seat,
}

impl Listen {
    pub(super) fn execute(self) -> Outcome {
        let role = if self.responses { Role::Observer } else { Role::Listener };
        let mut tool = self.seat.register("listen", role, &self.interests)?;
        let mut count = 0;
        while self.count != Some(count) {
            let line = match tool.receive()? {
                Event::Notification(message) | Event::Response(message) => {
                    count += 1;
                    let event = if self.responses { "response" } else { "notification" };
                    if self.json { object(event, &message).to_string() } else { line(&message) }
                }
                Event::Gap(gap) if self.json => {
                    json!({"event": "gap", "cause": gap.to_string()}).to_string()
                }
                Event::Gap(gap) => {
                    tracing::warn!("gap: {gap}");
                    continue;
                }
                _ => continue,
            };
            if !print((line + "\n").as_bytes())? {
                break;
            }
        }
        Ok(())
    }
}

/// No sender can add a line, or steer the terminal.
fn line(message: &Delivery) -> String {
    let mut text = format!("{}@{} {}", message.tool(), message.host(), message.subject());
    text.extend(message.fields().map(|(name, value)| format!(" {name}={value}")));
    if !message.body().is_empty() {
        let body = String::from_utf8_lossy(message.body());
        text.extend([": ", body.strip_suffix('\n').unwrap_or(&body)]);
    }
    let mut line = String::with_capacity(text.len() + 1);
    for letter in text.chars() {
        if letter.is_control() { line.extend(letter.escape_default()) } else { line.push(letter) }
    }
    line
}

fn object(event: &str, message: &Delivery) -> Value {
    let mut fields = Map::new();
    for (name, value) in message.fields() {
        fields.entry(name).or_insert(value.into());
    }
    let (key, body) = match str::from_utf8(message.body()) {
        Ok(text) => ("body", text.into()),
        Err(_) => ("body_base64", BASE64_STANDARD.encode(message.body())),
    };
    json!({
        "event": event,
        "subject": message.subject(),
        "fields": fields,
        key: body,
        "group": message.group(),
        "user": message.user(),
        "tool": message.tool(),
        "host": message.host(),
    })
}
