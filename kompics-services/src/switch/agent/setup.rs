//! What an agent is told before it starts.

use std::path::PathBuf;

use kompics_net::multicast::Membership;
use nix::unistd::{self, Uid};

use super::groups::{GroupId, Groups, Rights, User};
use crate::switch::limits::INTERESTS;
use crate::switch::message::{check_host, check_name};
use crate::switch::{ALL, Error, Interest, Key, Role};

/// The settings of an [`Agent`](super::Agent). At first it serves one host, and only the user that
/// runs it.
///
/// ```
/// # use kompics_services::switch::{ALL, Interest, Role, Setup, StaticTool};
/// let mut setup = Setup::new("bench")?;
/// setup.add_group("design", ALL)?;
/// setup.add_group("alu", "design")?;
/// setup.add_member("alu", "ann")?;
///
/// let mut clock = StaticTool::new("clock", ["kompics", "switch", "provide", "time", "--", "date"]);
/// clock.interests.push((Role::Provider, Interest::new("time")));
/// setup.add_tool(clock)?;
/// # Ok::<(), kompics_services::switch::Error>(())
/// ```
pub struct Setup {
    pub(super) host: String,
    pub(super) groups: Groups,
    pub(super) tools: Vec<Enrolled>,
    pub(super) network: Option<(Membership, Key)>,
}

/// A tool that the agent starts when a message comes for it. Its messages wait until it connects
/// under its name. The agent's socket, that name and the group are in its environment, as
/// `KOMPICS_SWITCH`, `KOMPICS_SWITCH_TOOL` and `KOMPICS_SWITCH_GROUP`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StaticTool {
    /// Its name.
    pub name: String,
    /// The program and its arguments. No shell reads them.
    pub command: Vec<String>,
    /// Its group. Default: the whole environment.
    pub group: String,
    /// Where it runs. Default: where the agent does.
    pub directory: Option<PathBuf>,
    /// The name of the user that it runs as. Only root can choose another than itself.
    pub user: Option<String>,
    /// What it is started for. They hold for as long as the agent runs.
    pub interests: Vec<(Role, Interest)>,
}

/// A static tool that has been checked.
pub(super) struct Enrolled {
    pub(super) tool: StaticTool,
    pub(super) rights: Rights,
    pub(super) home: GroupId,
    /// Unless it is the agent's own.
    pub(super) account: Option<unistd::User>,
}

impl StaticTool {
    /// With no interests.
    pub fn new(name: &str, command: impl IntoIterator<Item: Into<String>>) -> Self {
        let command = command.into_iter().map(Into::into).collect();
        let (directory, user, interests) = Default::default();
        Self { name: name.into(), command, group: ALL.into(), directory, user, interests }
    }
}

impl Setup {
    /// For a host with this name, which no other in the environment may have.
    pub fn new(host: &str) -> Result<Self, Error> {
        check_host(host)?;
        Ok(Self { host: host.into(), groups: Groups::new(), tools: Vec::new(), network: None })
    }

    /// Under the name that the operating system has for this host.
    pub fn for_this_host() -> Result<Self, Error> {
        Self::new(&unistd::gethostname().unwrap_or_default().to_string_lossy())
    }

    /// The host's name.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Adds a group below one that exists.
    pub fn add_group(&mut self, name: &str, parent: &str) -> Result<(), Error> {
        self.groups.add(name, parent)
    }

    /// Makes a user a member of a group, and so of those above it. `user` is a name, a number, or
    /// `*` for everybody.
    pub fn add_member(&mut self, group: &str, user: &str) -> Result<(), Error> {
        self.groups.admit(group, user)
    }

    /// Registers a tool. Its user must be a member of its groups by now.
    pub fn add_tool(&mut self, tool: StaticTool) -> Result<(), Error> {
        let (name, own) = (&tool.name, Uid::effective());
        check_name("tool", name)?;
        let refusal = |why: String| Error::Invalid(format!("the tool `{name}` {why}"));
        if self.tools.iter().any(|other| other.tool.name == *name) {
            return Err(refusal("is there already".into()));
        }
        if tool.command.first().is_none_or(String::is_empty) {
            return Err(refusal("has no program".into()));
        }
        if !(1..=INTERESTS).contains(&tool.interests.len()) {
            return Err(refusal(format!("needs 1 to {INTERESTS} interests to be started for")));
        }
        let account = tool.user.as_deref().map(|user| {
            let entry = unistd::User::from_name(user).ok().flatten();
            entry.ok_or_else(|| refusal(format!("is to run as `{user}`, who is no user here")))
        });
        let account = account.transpose()?.filter(|account| account.uid != own);
        if account.is_some() && !own.is_root() {
            return Err(refusal("is to run as another user, which only root can arrange".into()));
        }
        let user = User::with_id(account.as_ref().map_or(own, |account| account.uid).as_raw());
        let rights = self.groups.rights(&user);
        let enter = |group: &str| {
            let entered = self.groups.enter(&rights, group.as_bytes());
            entered.map_err(|why| refusal(format!("would be refused: {why}")))
        };
        for (_, interest) in &tool.interests {
            interest.check()?;
            interest.group().map(enter).transpose()?;
        }
        let home = enter(&tool.group)?;
        self.tools.push(Enrolled { tool, rights, home, account });
        Ok(())
    }

    /// Joins the other hosts of a multicast group that have the same key.
    pub fn set_network(&mut self, membership: Membership, key: Key) {
        self.network = Some((membership, key));
    }
}
