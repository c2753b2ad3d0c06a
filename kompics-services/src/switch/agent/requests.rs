//! Finding one provider for a request, and bringing its answer back.
//!
//! A provider on the same host comes first. Otherwise the agent asks the other hosts, and gives the
//! request to the first that has one. So no agent needs to know another's tools.

use std::collections::BTreeSet;
use std::net::Ipv4Addr;
use std::time::Duration;

use bytes::Bytes;
use kompics::prelude::*;
use kompics_net::ProcessId;

use super::Agent;
use super::hosts::Hosts;
use super::tools::ToolId;
use crate::switch::frames;
use crate::switch::limits::{HOST_BYTES, NAME_BYTES, TIMEOUT};
use crate::switch::message::{Parts, check_body};
use crate::switch::wire::{Dispatch, Job, Notice, RESPONSE, split_provider};
use crate::switch::{Error, Role};

/// A request of a tool on this host.
pub(super) struct Asking {
    tool: ToolId,
    /// The tool's own number for it.
    id: u64,
    deadline: Duration,
    /// The hosts that have yet to bid, or else the one that has been given it.
    hosts: BTreeSet<ProcessId>,
    /// Until a host has been given it.
    job: Option<Job>,
    /// What to answer if no host is left.
    failure: Error,
}

/// A request that a tool on this host is to answer.
pub(super) struct Serving {
    provider: ToolId,
    host: ProcessId,
    id: u64,
    role: Role,
    heading: Vec<u8>,
    expiry: Timer,
}

impl Agent {
    pub(super) fn request(
        &mut self,
        cx: &mut Context<Self>,
        tool: ToolId,
        id: u64,
        job: Job,
    ) -> Result<(), String> {
        let (_, parts) = self.vet(tool, &job.message)?;
        let is_too_long = |name: &String| name.len() > NAME_BYTES + 1 + HOST_BYTES;
        if !matches!(job.role, Role::Provider | Role::Acceptor)
            || job.provider.as_ref().is_some_and(is_too_long)
        {
            return Err("a request is malformed".into());
        }
        let stamped = |bytes: &[u8]| Bytes::from([&self.tools[tool].stamp[..], bytes].concat());
        let (heading, message) = (stamped(parts.heading), stamped(&job.message));
        let job = Job { message, timeout: job.timeout.min(TIMEOUT), ..job };

        self.last_number += 1;
        let (number, deadline) = (self.last_number, cx.now() + job.timeout);
        let previous = self.tools[tool].asking.replace(number);
        previous.into_iter().for_each(|previous| _ = self.asking.remove(&previous));
        let (hosts, job, failure) = match self.choose(&job, Some(tool)) {
            Ok(provider) => {
                self.assign(cx, provider, self.me, number, job);
                ([self.me].into(), None, Error::ProviderLeft)
            }
            Err(failure) => {
                let hosts = self.hosts.as_ref().map(Hosts::within_reach).unwrap_or_default();
                if !hosts.is_empty() {
                    let job = Job { message: heading, ..job.clone() };
                    self.post(&Dispatch::Seek { id: number, job });
                }
                (hosts, Some(job), failure)
            }
        };
        self.asking.insert(number, Asking { tool, id, deadline, hosts, job, failure });
        self.rule_out(number, None);
        Ok(())
    }

    pub(super) fn respond(
        &mut self,
        cx: &mut Context<Self>,
        tool: ToolId,
        ticket: u64,
        body: Result<Bytes, String>,
    ) -> Result<(), String> {
        check_body(body.as_deref().unwrap_or_else(|reason| reason.as_bytes()))
            .map_err(|error| error.to_string())?;
        // An answer that comes too late finds nothing.
        if let Some(serving) = self.serving.get(&ticket).filter(|it| it.provider == tool) {
            let whole = |body: Bytes| [&self.tools[tool].stamp, &serving.heading, &*body].concat();
            let response = body.map(whole).map(Bytes::from).map_err(Error::Refused);
            self.conclude(cx, ticket, response);
        }
        Ok(())
    }

    pub(super) fn fail_unanswered(&mut self, cx: &mut Context<Self>, tool: ToolId, error: Error) {
        for ticket in std::mem::take(&mut self.tools[tool].unanswered) {
            self.conclude(cx, ticket, Err(error.clone()));
        }
    }

    /// Acts on what another host has said.
    pub(super) fn dispatch(&mut self, cx: &mut Context<Self>, from: ProcessId, dispatch: Dispatch) {
        match dispatch {
            Dispatch::Seek { id, job } => {
                let bid = self.choose(&job, None).map(drop);
                self.post(&Dispatch::Bid { to: from, id, bid });
            }
            Dispatch::Bid { to, id, bid } if to == self.me => self.weigh(cx, from, id, bid),
            Dispatch::Award { host, id, job } if host == self.me => match self.choose(&job, None) {
                Ok(provider) => self.assign(cx, provider, from, id, job),
                Err(error) => self.answer(from, id, job.role, Err(error)),
            },
            Dispatch::Answer { to, id, role, response } => self.answered(to, id, role, response),
            Dispatch::Bid { .. } | Dispatch::Award { .. } => {}
        }
    }

    /// No bid will come from a host that is silent, and no answer either if it has restarted.
    pub(super) fn give_up_on(&mut self, host: ProcessId, has_restarted: bool) {
        let hopeless = self.asking.iter().filter(|(_, it)| has_restarted || it.job.is_some());
        for number in Vec::from_iter(hopeless.map(|(number, _)| *number)) {
            self.rule_out(number, Some(host));
        }
    }

    /// A tool that waits for an answer cannot give it.
    fn choose(&self, job: &Job, asker: Option<ToolId>) -> Result<ToolId, Error> {
        let (name, host) = job.provider.as_deref().map(split_provider).unwrap_or_default();
        let is_here = host.is_none_or(|host| host == self.host);
        let message = Parts::of_stamped(&job.message).filter(|_| is_here);
        self.tools.choose(job.role, &message.ok_or(Error::NoProvider)?, |id| {
            Some(id) != asker && name.is_none_or(|name| name == self.tools[id].name)
        })
    }

    fn weigh(&mut self, cx: &mut Context<Self>, host: ProcessId, id: u64, bid: Result<(), Error>) {
        let Some(asking) = self.asking.get_mut(&id).filter(|it| it.job.is_some()) else { return };
        if let Err(failure) = bid {
            if failure != Error::NoProvider {
                asking.failure = failure;
            }
            return self.rule_out(id, Some(host));
        }
        if let Some(timeout) = asking.deadline.checked_sub(cx.now())
            && let Some(job) = asking.job.take()
        {
            (asking.hosts, asking.failure) = ([host].into(), Error::ProviderLeft);
            self.post(&Dispatch::Award { host, id, job: Job { timeout, ..job } });
        }
    }

    /// Fails a request once no host is left for it.
    fn rule_out(&mut self, number: u64, host: Option<ProcessId>) {
        let Some(asking) = self.asking.get_mut(&number) else { return };
        host.into_iter().for_each(|host| _ = asking.hosts.remove(&host));
        if asking.hosts.is_empty() {
            let failure = asking.failure.clone();
            self.hand_over(number, Err(failure));
        }
    }

    fn assign(
        &mut self,
        cx: &mut Context<Self>,
        provider: ToolId,
        host: ProcessId,
        id: u64,
        job: Job,
    ) {
        let Job { role, timeout, message, .. } = job;
        self.last_number += 1;
        let (ticket, timeout) = (self.last_number, timeout.min(TIMEOUT));
        // The asker keeps its own time.
        let expiry = cx.after(timeout, move |this, cx| _ = this.close(cx, ticket));
        let heading = Parts::of_stamped(&message).unwrap_or_default().heading.to_vec();
        self.serving.insert(ticket, Serving { provider, host, id, role, heading, expiry });
        self.tools[provider].unanswered.insert(ticket);
        let outward = self.hosts.as_ref().filter(|_| host != self.me).and_then(|it| it.address);
        let link = (role == Role::Acceptor).then(|| outward.unwrap_or(Ipv4Addr::LOCALHOST));
        self.tools.tell(provider, &Notice::Request { ticket, timeout, message, link });
    }

    fn close(&mut self, cx: &mut Context<Self>, ticket: u64) -> Option<Serving> {
        let serving = self.serving.remove(&ticket)?;
        self.tools[serving.provider].unanswered.remove(&ticket);
        cx.cancel(serving.expiry);
        Some(serving)
    }

    fn conclude(&mut self, cx: &mut Context<Self>, ticket: u64, response: Result<Bytes, Error>) {
        if let Some(Serving { host, id, role, .. }) = self.close(cx, ticket) {
            self.answer(host, id, role, response);
        }
    }

    fn answer(&mut self, to: ProcessId, id: u64, role: Role, response: Result<Bytes, Error>) {
        if to != self.me || (role == Role::Provider && response.is_ok()) {
            self.post(&Dispatch::Answer { to, id, role, response: response.clone() });
        }
        self.answered(to, id, role, response);
    }

    fn answered(&mut self, to: ProcessId, id: u64, role: Role, response: Result<Bytes, Error>) {
        // The response to a link holds its key, so it is nobody else's.
        if let (Role::Provider, Ok(response)) = (role, &response) {
            let mut frame = Vec::new();
            frames::put(&mut frame, RESPONSE, |frame| frame.extend_from_slice(response));
            self.show(Role::Observer, &frame);
        }
        if to == self.me {
            self.hand_over(id, response);
        }
    }

    fn hand_over(&mut self, number: u64, response: Result<Bytes, Error>) {
        if let Some(Asking { tool, id, .. }) = self.asking.remove(&number) {
            self.tools.touch(tool).tell(&Notice::Answer { id, response });
        }
    }
}
