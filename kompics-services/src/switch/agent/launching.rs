//! Starting static tools on demand.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::time::Duration;

use kompics::prelude::*;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, User};

use super::tools::ToolId;
use super::{Agent, StaticTool};
use crate::switch::limits::PATIENCE;
use crate::switch::{Error, Gap, Tool};

/// How often a process that is not connected is looked at.
const WATCH: Duration = Duration::from_millis(20);
/// The pause after a failed start, so that a stream of messages cannot make it a loop.
const REST: Duration = Duration::from_secs(1);

pub(super) struct Launcher {
    tool: StaticTool,
    account: Option<User>,
    process: Option<process::Child>,
    /// Whether the process has yet to connect for the first time.
    is_starting: bool,
    /// Since when messages have waited for the process.
    waiting_since: Option<Duration>,
    is_watched: bool,
    /// The messages that failed starts have cost.
    lost: u64,
}

impl Launcher {
    pub(super) fn new(tool: StaticTool, account: Option<User>) -> Self {
        let (process, is_starting, waiting_since, is_watched, lost) = Default::default();
        Self { tool, account, process, is_starting, waiting_since, is_watched, lost }
    }

    /// Returns what the tool is to be told first.
    pub(super) fn has_connected(&mut self) -> Option<Gap> {
        (self.is_starting, self.waiting_since) = (false, None);
        (self.lost > 0).then(|| Gap::Dropped(std::mem::take(&mut self.lost)))
    }

    /// Does what is due for a tool that is not connected. An error says why it will not come.
    fn advance(&mut self, socket: &Path, is_wanted: bool, now: Duration) -> Result<(), String> {
        let program = self.tool.command[0].clone();
        if let Some(ending) = self.process.as_mut().and_then(|it| it.try_wait().transpose()) {
            let ending = ending.map_or_else(|error| error.to_string(), |status| status.to_string());
            (self.process, self.waiting_since) = (None, None);
            if std::mem::take(&mut self.is_starting) {
                return Err(format!("`{program}` ended before it connected, with {ending}"));
            }
        }
        if !is_wanted {
            return Ok(());
        }
        let Some(process) = &mut self.process else {
            let process = self.command(socket).spawn();
            self.process =
                Some(process.map_err(|error| format!("cannot run `{program}`: {error}"))?);
            (self.is_starting, self.waiting_since) = (true, Some(now));
            tracing::info!("started {}", self.tool.name);
            return Ok(());
        };
        if now < *self.waiting_since.get_or_insert(now) + PATIENCE {
            return Ok(());
        }
        // It is waited for at the next look.
        let _: io::Result<()> = process.kill();
        self.is_starting = false;
        Err(format!("`{program}` did not connect as `{}` within {PATIENCE:?}", self.tool.name))
    }

    fn command(&self, socket: &Path) -> Command {
        let StaticTool { name, command: words, group, directory, .. } = &self.tool;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).stdin(Stdio::null()).env(Tool::SOCKET_VARIABLE, socket);
        command.env(Tool::NAME_VARIABLE, name).env(Tool::GROUP_VARIABLE, group);
        directory.iter().for_each(|directory| _ = command.current_dir(directory));
        if let Some(User { uid, gid, name, dir, .. }) = &self.account {
            command.uid(uid.as_raw()).gid(gid.as_raw());
            command.env("USER", name).env("LOGNAME", name).env("HOME", dir);
        }
        command
    }
}

impl Agent {
    /// Sees to a tool, if it is static and not connected.
    pub(super) fn summon(&mut self, cx: &mut Context<Self>, id: ToolId) {
        let Some(tool) = self.tools.get_mut(id).filter(|it| it.connection.is_none()) else {
            return;
        };
        let Some(launcher) = tool.launcher.as_mut().filter(|it| !it.is_watched) else { return };
        let outcome = launcher.advance(&self.socket, tool.queue.len() > 0, cx.now());
        launcher.is_watched = outcome.is_err() || launcher.process.is_some();
        if launcher.is_watched {
            cx.after(if outcome.is_ok() { WATCH } else { REST }, move |this, cx| {
                this.tools[id].launcher.iter_mut().for_each(|it| it.is_watched = false);
                this.summon(cx, id);
            });
        }
        if let Err(why) = outcome {
            tracing::error!("cannot start {}: {why}", tool.name);
            launcher.lost += tool.queue.abandon();
            self.fail_unanswered(cx, id, Error::NotStarted(why));
        }
    }

    /// Sends SIGTERM to the processes that the agent has started, and starts no more.
    pub(super) fn dismiss_started(&mut self) {
        for id in Vec::from_iter(self.tools.iter().map(|(id, _)| id)) {
            let Some(launcher) = &mut self.tools[id].launcher else { continue };
            launcher.is_watched = true;
            if let Some(process) = &launcher.process {
                // It has not been waited for, so the number is still its own, even if it has ended.
                let _ = kill(Pid::from_raw(process.id() as i32), Signal::SIGTERM);
            }
        }
    }
}
