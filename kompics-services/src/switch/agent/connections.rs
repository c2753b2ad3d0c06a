//! Tools' connections: who gets in, and what they say.

use kompics::prelude::*;
use kompics_net::streams::{Close, Opened, Pause, Received, StreamId, Write, Writer};

use super::Agent;
use super::groups::{GroupId, Rights, User};
use super::hosts::Hosts;
use super::tools::{Tool, ToolId};
use crate::switch::frames::{self, Frame, Frames};
use crate::switch::limits::TOOLS;
use crate::switch::message::{Parts, check_name};
use crate::switch::wire::{self, CONTROL, Call, NOTIFICATION, Notice, TOOL_GREETING};
use crate::switch::{ALL, Error, Role};

pub(super) struct Connection {
    frames: Frames,
    phase: Phase,
    rights: Rights,
    writer: Writer,
}

#[derive(Clone, Copy)]
enum Phase {
    Opened,
    Greeted,
    Serving(ToolId),
}

impl Agent {
    pub(super) fn admit(&mut self, cx: &mut Context<Self>, opened: Opened) {
        let Opened { stream, user, writer, .. } = opened;
        let rights = user.map(|id| self.tools.groups.rights(&User::with_id(id)));
        let admitted =
            rights.ok_or("the kernel does not say who it is".into()).and_then(|rights| {
                self.tools.groups.enter(&rights, ALL.as_bytes())?;
                let crowded = || format!("this host has {TOOLS} tools already");
                (self.connections.len() < TOOLS).then_some(rights).ok_or_else(crowded)
            });
        match admitted {
            Ok(rights) => {
                let (frames, phase) = (Frames::default(), Phase::Opened);
                self.connections.insert(stream, Connection { frames, phase, rights, writer });
            }
            Err(why) => self.deny(cx, stream, why),
        }
    }

    pub(super) fn read(&mut self, cx: &mut Context<Self>, received: Received) {
        let Received { stream, bytes, .. } = received;
        let Some(mut connection) = self.connections.remove(&stream) else { return };
        let posted = self.hosts.as_ref().map(Hosts::posted);
        connection.frames.push(bytes);
        let outcome = self.serve(cx, stream, &mut connection);
        connection.frames.shrink();
        self.connections.insert(stream, connection);
        if let Err(why) = outcome {
            return self.deny(cx, stream, why);
        }
        // Only those that add to the congestion wait for it to end.
        if let Some(hosts) = self.hosts.as_mut().filter(|hosts| Some(hosts.posted()) != posted)
            && hosts.holds_up(stream)
        {
            cx.trigger(&self.streams, Pause(stream));
        }
    }

    fn serve(
        &mut self,
        cx: &mut Context<Self>,
        stream: StreamId,
        Connection { frames, phase, rights, writer }: &mut Connection,
    ) -> Result<(), String> {
        if let Phase::Opened = phase {
            let Some(greeting) = frames.take() else { return Ok(()) };
            wire::check_greeting(greeting, TOOL_GREETING)?;
            *phase = Phase::Greeted;
        }
        while let Some(Frame { kind, content, .. }) = frames.next()? {
            match (*phase, kind) {
                (Phase::Serving(tool), NOTIFICATION) => self.notify(tool, content)?,
                (Phase::Serving(tool), CONTROL) => self.obey(cx, tool, wire::decode(content)?)?,
                (_, CONTROL) if let Call::Hello { name, group } = wire::decode(content)? => {
                    let tool = self.welcome(&name, &group, rights)?;
                    self.tools[tool].connection = Some((stream, writer.clone()));
                    *phase = Phase::Serving(tool);
                }
                _ => return Err(format!("a frame of kind {kind} is out of place")),
            }
        }
        Ok(())
    }

    fn welcome(&mut self, name: &str, group: &str, rights: &Rights) -> Result<ToolId, String> {
        check_name("tool", name).map_err(|error| error.to_string())?;
        let home = self.tools.groups.enter(rights, group.as_bytes())?;
        // The name alone would let anybody take a static tool's messages.
        let awaited = self.tools.iter().find(|(_, tool)| {
            tool.connection.is_none() && tool.name == name && tool.rights.user.id == rights.user.id
        });
        let id = match awaited {
            Some((id, _)) => id,
            None => self.tools.add(Tool::new(name, rights.clone(), home, &self.host)),
        };
        self.tools[id].home = home;
        let (user, groups) = (rights.user.name.clone(), self.tools.groups.names(rights));
        let mut bytes = TOOL_GREETING.to_vec();
        wire::put_control(&mut bytes, &Notice::Welcome { user, groups });
        if let Some(gap) = self.tools[id].launcher.as_mut().and_then(|it| it.has_connected()) {
            wire::put_control(&mut bytes, &Notice::Gap(gap));
        }
        self.tools.touch(id).begin_with(bytes);
        Ok(id)
    }

    fn obey(&mut self, cx: &mut Context<Self>, tool: ToolId, call: Call) -> Result<(), String> {
        match call {
            Call::Hello { .. } => return Err("it has said hello twice".into()),
            Call::Register { id, role, interest } => {
                self.tools.register(tool, Some(id), role, interest)?;
            }
            Call::Unregister { id } => self.tools.unregister(tool, id),
            Call::Confirm => self.tools.touch(tool).tell(&Notice::Confirmed),
            Call::Request { id, job } => self.request(cx, tool, id, job)?,
            Call::Respond { ticket, body } => self.respond(cx, tool, ticket, body)?,
        }
        Ok(())
    }

    #[inline]
    fn notify(&mut self, tool: ToolId, message: &[u8]) -> Result<(), String> {
        let (group, parts) = self.vet(tool, message)?;
        self.scratch.clear();
        frames::put(&mut self.scratch, NOTIFICATION, |frame| {
            frame.extend_from_slice(&self.tools[tool].stamp);
            frame.extend_from_slice(message);
        });
        self.tools.show(Role::Listener, group, &parts, &self.scratch);
        self.hosts.iter_mut().for_each(|hosts| hosts.post(&self.scratch));
        Ok(())
    }

    /// Checks a message from a tool, which may not have used the library.
    #[inline]
    pub(super) fn vet<'m>(
        &self,
        tool: ToolId,
        message: &'m [u8],
    ) -> Result<(GroupId, Parts<'m>), String> {
        let parts = Parts::of(message).filter(Parts::is_valid).ok_or("a message is malformed")?;
        Ok((self.tools.groups.enter(&self.tools[tool].rights, parts.group)?, parts))
    }

    pub(super) fn unblock(&mut self, stream: StreamId) {
        if let Some(&Connection { phase: Phase::Serving(tool), .. }) = self.connections.get(&stream)
        {
            self.tools.touch(tool).is_blocked = false;
        }
    }

    /// Ends a connection. The reason follows what waits for it, unless that is much.
    pub(super) fn deny(&mut self, cx: &mut Context<Self>, stream: StreamId, why: String) {
        tracing::warn!("refused a tool: {why}");
        let before = match self.connections.get(&stream).map(|connection| connection.phase) {
            Some(Phase::Serving(tool)) => self.tools[tool].queue.short_rest(),
            _ => Some(TOOL_GREETING.to_vec()),
        };
        if let Some(mut bytes) = before {
            wire::put_control(&mut bytes, &Notice::Denied(why));
            cx.trigger(&self.streams, Write { stream, bytes });
        }
        cx.trigger(&self.streams, Close(stream));
        self.forget(cx, stream);
    }

    pub(super) fn forget(&mut self, cx: &mut Context<Self>, stream: StreamId) {
        let Some(Connection { phase: Phase::Serving(tool), .. }) = self.connections.remove(&stream)
        else {
            return;
        };
        self.tools[tool].asking.take().into_iter().for_each(|id| _ = self.asking.remove(&id));
        self.fail_unanswered(cx, tool, Error::ProviderLeft);
        self.tools.disconnect(tool);
        // A static tool's process is to be waited for.
        self.summon(cx, tool);
    }
}
