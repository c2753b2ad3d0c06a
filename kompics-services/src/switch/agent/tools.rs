//! What an agent knows of its host's tools: the paper's Tool and Provider Information Centers.

use std::ops;

use foldhash::{HashMap, HashSet};
use kompics_net::streams::{StreamId, Writer};

use super::groups::{GroupId, Groups, Rights};
use super::index::{Entry, Index};
use super::launching::Launcher;
use super::queue::{Queue, Spares};
use crate::switch::limits::{INTERESTS, UNANSWERED};
use crate::switch::message::{Parts, stamp};
use crate::switch::wire::Notice;
use crate::switch::{Error, Gap, Interest, Role};

/// A place in the table, which is used again once its tool has left.
pub(super) type ToolId = usize;

pub(super) struct Tools {
    pub(super) groups: Groups,
    table: Vec<Option<Tool>>,
    /// By role.
    indexes: [Index; 4],
    /// The tools whose queues have changed since the last flush.
    pub(super) touched: Vec<ToolId>,
    spares: Spares,
    /// Counts the messages that have been shown or given out.
    serial: u64,
}

pub(super) struct Tool {
    pub(super) name: String,
    pub(super) rights: Rights,
    pub(super) home: GroupId,
    pub(super) stamp: Vec<u8>,
    /// A static tool may have none.
    pub(super) connection: Option<(StreamId, Writer)>,
    pub(super) launcher: Option<Launcher>,
    pub(super) queue: Queue,
    is_touched: bool,
    /// The role and the exact subject of each interest that it has registered itself.
    registered: HashMap<u64, (Role, Option<String>)>,
    has_listened: bool,
    /// The latest message that it was given, so that two interests do not bring one twice.
    latest: u64,
    /// The agent's number for the request that it waits on.
    pub(super) asking: Option<u64>,
    /// The tickets of the requests that it has yet to answer.
    pub(super) unanswered: HashSet<u64>,
}

impl Tool {
    pub(super) fn new(name: &str, rights: Rights, home: GroupId, host: &str) -> Self {
        let (connection, launcher, queue, is_touched) = Default::default();
        let (registered, has_listened, latest, asking, unanswered) = Default::default();
        Self {
            name: name.into(),
            stamp: stamp(&rights.user.name, name, host),
            rights,
            home,
            connection,
            launcher,
            queue,
            is_touched,
            registered,
            has_listened,
            latest,
            asking,
            unanswered,
        }
    }

    #[inline]
    fn touch(&mut self, id: ToolId, touched: &mut Vec<ToolId>) -> &mut Queue {
        if !std::mem::replace(&mut self.is_touched, true) {
            touched.push(id);
        }
        &mut self.queue
    }
}

impl Tools {
    pub(super) fn new(groups: Groups) -> Self {
        let (table, indexes, touched, spares, serial) = Default::default();
        Self { groups, table, indexes, touched, spares, serial }
    }

    pub(super) fn add(&mut self, tool: Tool) -> ToolId {
        let id = self.table.iter().position(Option::is_none).unwrap_or(self.table.len());
        self.table.resize_with(self.table.len().max(id + 1), || None);
        self.table[id] = Some(tool);
        id
    }

    pub(super) fn get_mut(&mut self, id: ToolId) -> Option<&mut Tool> {
        self.table.get_mut(id)?.as_mut()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (ToolId, &Tool)> {
        self.table.iter().enumerate().filter_map(|(id, tool)| Some((id, tool.as_ref()?)))
    }

    /// Forgets all that came with a tool's connection, and the tool too unless it is static.
    pub(super) fn disconnect(&mut self, id: ToolId) {
        let tool = &mut self[id];
        (tool.connection, tool.queue) = (None, Queue::default());
        for (role, subject) in
            HashSet::from_iter(std::mem::take(&mut tool.registered).into_values())
        {
            let goes = |entry: &Entry| entry.tool == id && entry.id.is_some();
            self.indexes[role as usize].remove(subject.as_deref(), goes);
        }
        self.table[id].take_if(|tool| tool.launcher.is_none());
    }

    pub(super) fn register(
        &mut self,
        tool: ToolId,
        id: Option<u64>,
        role: Role,
        interest: Interest,
    ) -> Result<(), String> {
        interest.check().map_err(|error| error.to_string())?;
        let named = interest.group();
        let group = named.map(|name| self.groups.enter(&self[tool].rights, name.as_bytes()));
        let group = group.transpose()?.unwrap_or(self[tool].home);
        if let Some(id) = id {
            self.unregister(tool, id);
            if self[tool].registered.len() >= INTERESTS {
                return Err(format!("a tool has at most {INTERESTS} interests"));
            }
            self[tool].registered.insert(id, (role, interest.exact_subject().map(Into::into)));
        }
        self[tool].has_listened |= matches!(role, Role::Listener | Role::Observer);
        self.indexes[role as usize].insert(Entry { tool, id, group, interest });
        Ok(())
    }

    pub(super) fn unregister(&mut self, tool: ToolId, id: u64) {
        if let Some((role, subject)) = self[tool].registered.remove(&id) {
            let goes = |entry: &Entry| (entry.tool, entry.id) == (tool, Some(id));
            self.indexes[role as usize].remove(subject.as_deref(), goes);
        }
    }

    /// Queues a message's frame once for each tool that is interested.
    #[inline]
    pub(super) fn show(&mut self, role: Role, group: GroupId, message: &Parts, frame: &[u8]) {
        self.serial += 1;
        self.indexes[role as usize].visit(&self.groups, group, message, |id| {
            let tool = self.table[id].as_mut().expect("interests leave with their tool");
            if std::mem::replace(&mut tool.latest, self.serial) != self.serial {
                tool.touch(id, &mut self.touched).offer(frame, &mut self.spares);
            }
        });
    }

    /// The best of the eligible tools that could take a request: one that runs, with the least to
    /// do, and that has waited longest.
    pub(super) fn choose(
        &self,
        role: Role,
        message: &Parts,
        is_eligible: impl Fn(ToolId) -> bool,
    ) -> Result<ToolId, Error> {
        let (group, mut adequate) = (self.groups.find(message.group), Vec::new());
        let (group, index) = (group.ok_or(Error::NoProvider)?, &self.indexes[role as usize]);
        index.visit(&self.groups, group, message, |id| {
            adequate.extend(is_eligible(id).then_some(id))
        });
        let failure = if adequate.is_empty() { Error::NoProvider } else { Error::Busy };
        adequate.retain(|id| !self[*id].queue.is_full() && self[*id].unanswered.len() < UNANSWERED);
        let rank = |tool: &Tool| (tool.connection.is_none(), tool.unanswered.len(), tool.latest);
        adequate.into_iter().min_by_key(|id| rank(&self[*id])).ok_or(failure)
    }

    pub(super) fn tell(&mut self, id: ToolId, notice: &Notice) {
        self.serial += 1;
        self[id].latest = self.serial;
        self.touch(id).tell(notice);
    }

    /// Tells every tool that listens. One that is not running is not started for it.
    pub(super) fn announce(&mut self, gap: Gap) {
        let is_awake = |tool: &Tool| tool.connection.is_some() || tool.queue.len() > 0;
        let listening = self.iter().filter(|(_, tool)| tool.has_listened && is_awake(tool));
        let (listening, notice) = (Vec::from_iter(listening.map(|(id, _)| id)), Notice::Gap(gap));
        listening.into_iter().for_each(|id| self.tell(id, &notice));
    }

    /// Writes what a tool's socket takes. Returns its stream, if it has one, and how much is left.
    pub(super) fn send(&mut self, id: ToolId) -> Option<(StreamId, usize)> {
        let tool = self.table[id].as_mut()?;
        tool.is_touched = false;
        let (stream, writer) = tool.connection.as_ref()?;
        tool.queue.send(writer, &mut self.spares);
        Some((*stream, tool.queue.len()))
    }

    /// A tool's queue, which the next flush will see to.
    pub(super) fn touch(&mut self, id: ToolId) -> &mut Queue {
        self.table[id].as_mut().expect("it has not left").touch(id, &mut self.touched)
    }
}

impl ops::Index<ToolId> for Tools {
    type Output = Tool;

    #[inline]
    fn index(&self, id: ToolId) -> &Tool {
        self.table[id].as_ref().expect("it has not left")
    }
}

impl ops::IndexMut<ToolId> for Tools {
    fn index_mut(&mut self, id: ToolId) -> &mut Tool {
        self.get_mut(id).expect("it has not left")
    }
}
