//! `switch provide`.

use std::ffi::OsString;
use std::io::Write;
use std::process::{ChildStdin, ChildStdout, Command};
use std::sync::mpsc;
use std::thread;

use kompics_services::switch::limits::BODY_BYTES;
use kompics_services::switch::{Event, LinkRequest, Request, Role, Tool};

use super::program::Program;
use super::{Outcome, Seat, pump};
use crate::real::node;

/// Answer the requests that match, one at a time, by running a program for each
#[derive(clap::Args)]
pub(super) struct Provide {
    /// As for `listen`
    #[arg(required = true, value_name = "INTEREST")]
    interests: Vec<String>,
    /// Accept direct links in place of requests, and join each to a run of the program
    #[arg(long)]
    link: bool,
    /// The program and its arguments. It reads the body and writes the response, or fails to refuse.
    /// KOMPICS_SUBJECT, KOMPICS_USER and KOMPICS_FIELD_name are in its environment
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
    #[command(flatten)]
    seat: Seat,
}

impl Provide {
    pub(super) fn execute(self) -> Outcome {
        let role = if self.link { Role::Acceptor } else { Role::Provider };
        node::await_signals(|| Program::exit())?;
        let mut tool = self.seat.register("provide", role, &self.interests)?;
        loop {
            let served = match tool.receive()? {
                Event::Request(request) => match self.run(&request) {
                    Ok(response) => tool.respond(request, response),
                    Err(why) => tool.refuse(request, why),
                },
                Event::Link(request) => self.link(&mut tool, request),
                Event::Gap(gap) => {
                    tracing::warn!("gap: {gap}");
                    continue;
                }
                _ => continue,
            };
            // It costs that request only.
            if let Err(error) = served {
                tracing::warn!("{error}");
            }
        }
    }

    fn run(&self, request: &Request) -> Result<Vec<u8>, String> {
        let (program, mut input, output) = self.spawn(request)?;
        let end = program.end();
        let (body, (sender, response)) = (request.body().to_vec(), mpsc::channel());
        // The program need not read it.
        thread::spawn(move || input.write_all(&body));
        thread::spawn(move || {
            let response = pump::read_body(output);
            // It may go on after it has closed its output.
            if response.as_ref().is_ok_and(|response| response.len() <= BODY_BYTES) {
                end();
            }
            sender.send(response)
        });
        let response = match response.recv_timeout(request.time_left()) {
            Ok(Ok(response)) if response.len() <= BODY_BYTES => Ok(response),
            Ok(Ok(_)) => Err(format!("a response has at most {} MiB", BODY_BYTES >> 20)),
            Ok(Err(error)) => Err(error.to_string()),
            Err(_) => Err("it took too long".into()),
        };
        if response.is_err() {
            program.kill();
        }
        let status = program.wait().map_err(|error| error.to_string())?;
        let failure = || format!("`{}` ended with {status}", self.command[0].display());
        response.and_then(|response| status.success().then_some(response).ok_or_else(failure))
    }

    fn link(
        &self,
        tool: &mut Tool,
        request: LinkRequest,
    ) -> Result<(), kompics_services::switch::Error> {
        let (program, input, output) = match self.spawn(&request) {
            Ok(started) => started,
            Err(why) => return tool.refuse(request, why),
        };
        let link = tool.accept(request);
        let accepted = link.as_ref().map(drop).map_err(Clone::clone);
        thread::spawn(move || {
            match link.ok().and_then(|link| pump::both_ways(link, output, input).ok()) {
                // Closing with something unread would reset the link, and could lose the output.
                Some(mut rest) => while let Ok(Some(_)) = rest.receive() {},
                None => program.kill(),
            }
            program.wait()
        });
        accepted
    }

    fn spawn(&self, request: &Request) -> Result<(Program, ChildStdin, ChildStdout), String> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]);
        command.env_remove(Tool::NAME_VARIABLE);
        command.env("KOMPICS_SUBJECT", request.subject()).env("KOMPICS_USER", request.user());
        // Of two with one name, the first counts.
        for (name, value) in Vec::from_iter(request.fields()).into_iter().rev() {
            command.env(format!("KOMPICS_FIELD_{name}"), value);
        }
        Program::start(&mut command)
            .map_err(|error| format!("cannot run `{}`: {error}", self.command[0].display()))
    }
}
