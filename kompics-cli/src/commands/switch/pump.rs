//! Moving bytes between the switcher, and files or pipes.

use std::io::{self, ErrorKind, Read, Write};

use kompics_services::switch::limits::BODY_BYTES;
use kompics_services::switch::{Link, LinkReceiver, LinkSender};

use super::Outcome;
use crate::error::Error;

/// Returns false if nobody reads any more.
pub(super) fn print(bytes: &[u8]) -> Outcome<bool> {
    write(io::stdout(), bytes)
}

fn write(mut output: impl Write, bytes: &[u8]) -> Outcome<bool> {
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
        Err(error) => Err(Error::new(format!("cannot write the output: {error}")).into()),
    }
}

/// Reads one byte past the limit, so that a body that is too long is refused and not cut.
pub(super) fn read_body(input: impl Read) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    input.take(BODY_BYTES as u64 + 1).read_to_end(&mut body).map(|_| body)
}

/// Sends `input` over a link, and writes what comes back until the other side has ended, or
/// nobody reads `output`. Returns the half with the rest.
pub(super) fn both_ways(
    link: Link,
    input: impl Read + Send + 'static,
    mut output: impl Write,
) -> Outcome<LinkReceiver> {
    let (sender, mut receiver) = link.split();
    std::thread::spawn(move || send(input, sender));
    while let Some(bytes) = receiver.receive()?
        && write(&mut output, &bytes)?
    {}
    Ok(receiver)
}

/// The receiving half finds out about a broken link.
fn send(mut input: impl Read, mut sender: LinkSender) {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match input.read(&mut buffer) {
            Ok(count @ 1..) if sender.send(&buffer[..count]).is_ok() => {}
            Ok(_) => return,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Error::new(format!("cannot read the input: {error}")).print(),
        }
    }
}
