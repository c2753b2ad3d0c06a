//! A run of a provider's program, which ends together with whatever it has started.

use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{self, Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

/// A number is here only until its process is reaped, so it is never another's.
static RUNNING: Mutex<BTreeSet<i32>> = Mutex::new(BTreeSet::new());

/// The leader of a process group.
pub(super) struct Program(Child);

impl Program {
    pub(super) fn start(command: &mut Command) -> io::Result<(Self, ChildStdin, ChildStdout)> {
        let mut running = RUNNING.lock();
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0).spawn()?;
        running.insert(child.id() as i32);
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok((Self(child), input, output))
    }

    /// Returns what blocks until it has ended, on any thread.
    pub(super) fn end(&self) -> impl FnOnce() + Send + use<> {
        let process = WaitId::Pid(Pid::from_child(&self.0));
        // It fails only if the process has been reaped.
        move || _ = waitid(process, WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)
    }

    pub(super) fn kill(&self) {
        kill(self.0.id() as i32);
    }

    pub(super) fn wait(mut self) -> io::Result<ExitStatus> {
        self.end()();
        RUNNING.lock().remove(&(self.0.id() as i32));
        self.0.wait()
    }

    /// Kills all that run, since nobody would answer for them, and ends this process.
    pub(super) fn exit() -> ! {
        let running = RUNNING.lock();
        running.iter().copied().for_each(kill);
        process::exit(0)
    }
}

fn kill(leader: i32) {
    // The group may have ended by itself.
    let _ = Pid::from_raw(leader).map(|leader| kill_process_group(leader, Signal::KILL));
}
