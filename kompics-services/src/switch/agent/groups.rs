//! The hierarchy of groups, and who belongs to them.

use foldhash::HashMap;
use nix::unistd::{self, Uid};

use crate::switch::message::check_name;
use crate::switch::{ALL, Error};

/// A group's place in the list. The whole environment is first.
pub(super) type GroupId = usize;

pub(super) struct Groups {
    list: Vec<Group>,
    by_name: HashMap<Box<[u8]>, GroupId>,
}

struct Group {
    name: String,
    parent: Option<GroupId>,
    /// Names, numbers, or `*`.
    members: Vec<String>,
}

#[derive(Clone)]
pub(super) struct User {
    pub(super) id: u32,
    pub(super) name: String,
}

impl User {
    pub(super) fn with_id(id: u32) -> Self {
        let entry = unistd::User::from_uid(Uid::from_raw(id)).ok().flatten();
        let name = entry.map(|entry| entry.name).filter(|name| name.len() <= u8::MAX.into());
        Self { id, name: name.unwrap_or_else(|| id.to_string()) }
    }
}

impl Groups {
    /// Only the whole environment, with this process's user in it.
    pub(super) fn new() -> Self {
        let members = vec![Uid::effective().to_string()];
        let list = vec![Group { name: ALL.into(), parent: None, members }];
        Self { list, by_name: HashMap::from_iter([(ALL.as_bytes().into(), 0)]) }
    }

    pub(super) fn add(&mut self, name: &str, parent: &str) -> Result<(), Error> {
        check_name("group", name)?;
        let parent = Some(self.known(parent)?);
        if self.find(name.as_bytes()).is_some() {
            return Err(Error::Invalid(format!("there is a group `{name}` already")));
        }
        self.by_name.insert(name.as_bytes().into(), self.list.len());
        self.list.push(Group { name: name.into(), parent, members: Vec::new() });
        Ok(())
    }

    pub(super) fn admit(&mut self, group: &str, member: &str) -> Result<(), Error> {
        let group = self.known(group)?;
        if member.is_empty() || member.contains(',') {
            return Err(Error::Invalid("a member is one user's name or number, or `*`".into()));
        }
        self.list[group].members.push(member.into());
        Ok(())
    }

    fn known(&self, name: &str) -> Result<GroupId, Error> {
        let unknown = || Error::Invalid(format!("there is no group `{name}`"));
        self.find(name.as_bytes()).ok_or_else(unknown)
    }

    #[inline]
    pub(super) fn find(&self, name: &[u8]) -> Option<GroupId> {
        self.by_name.get(name).copied()
    }

    /// Whether a message to `outer` reaches a tool of `inner`.
    #[inline]
    pub(super) fn includes(&self, outer: GroupId, inner: GroupId) -> bool {
        self.upwards(inner).any(|group| group == outer)
    }

    /// A member of a group belongs to those above it too.
    pub(super) fn rights(&self, user: &User) -> Rights {
        let (number, mut rights) = (user.id.to_string(), vec![false; self.list.len()]);
        for (id, Group { members, .. }) in self.list.iter().enumerate() {
            if members.iter().any(|member| ["*", &user.name, &number].contains(&member.as_str())) {
                self.upwards(id).for_each(|group| rights[group] = true);
            }
        }
        Rights { user: user.clone(), is_member: rights }
    }

    /// The group with this name, if the user belongs to it.
    #[inline]
    pub(super) fn enter(&self, rights: &Rights, name: &[u8]) -> Result<GroupId, String> {
        self.find(name).filter(|group| rights.is_member[*group]).ok_or_else(|| {
            let (user, name) = (&rights.user.name, String::from_utf8_lossy(name));
            crate::switch::error::not_a_member(user, &name, &self.names(rights))
        })
    }

    pub(super) fn names(&self, rights: &Rights) -> Vec<String> {
        let groups = self.list.iter().zip(&rights.is_member).filter(|(_, is_member)| **is_member);
        groups.map(|(group, _)| group.name.clone()).collect()
    }

    #[inline]
    fn upwards(&self, group: GroupId) -> impl Iterator<Item = GroupId> {
        std::iter::successors(Some(group), |group| self.list[*group].parent)
    }
}

/// A user, and the groups that it belongs to.
#[derive(Clone)]
pub(super) struct Rights {
    pub(super) user: User,
    is_member: Vec<bool>,
}
