//! The file of a message switcher's agent. Every host can have the same.

use std::fs::File;
use std::io::{self, Read};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use kompics_net::multicast::Membership;
use kompics_services::switch::limits::INTERESTS;
use kompics_services::switch::{ALL, Interest, Key, Role, Setup, StaticTool};

use super::field::{Field, Table};
use super::{MOST_BYTES, Source, document};
use crate::error::{Error, Result, excerpt};

const MOST_GROUPS: usize = 4096;
const MOST_MEMBERS: usize = 100_000;
const MOST_ARGUMENTS: usize = 4096;
const KEY_BYTES: u64 = 4096;
const MAKE_A_KEY: &str =
    "make one with: (umask 077; head -c 32 /dev/urandom | base64 > switch.key)";

const ROLES: [(&str, Role); 4] = [
    ("listens", Role::Listener),
    ("observes", Role::Observer),
    ("provides", Role::Provider),
    ("links", Role::Acceptor),
];

pub(crate) struct SwitchFile {
    pub(crate) socket: Option<PathBuf>,
    pub(crate) setup: Setup,
}

impl SwitchFile {
    /// Adds the file's settings to `setup`. An `interface` takes the place of the file's.
    pub(crate) fn read(path: &Path, setup: Setup, interface: Option<Ipv4Addr>) -> Result<Self> {
        let source = Arc::new(Source::read(path, MOST_BYTES)?);
        Self::parse(&source, setup, interface).map_err(|error| error.within(&source))
    }

    fn parse(source: &Source, mut setup: Setup, interface: Option<Ipv4Addr>) -> Result<Self> {
        let document = document(source)?;
        let keys = ["socket", "network", "groups", "tools"];
        let file = Table::new(document.get_ref(), 0..0).with_keys(&keys)?;
        let entries =
            |key| Ok(file.optional(key, Field::table)?.map_or(Vec::new(), |it| it.fields));
        let socket = file.optional("socket", |field| path(source, field))?;
        let groups = groups(&entries("groups")?, &mut setup)?;
        for entry in entries("tools")? {
            let tool = tool(source, &entry, &groups)?;
            setup.add_tool(tool).map_err(|error| Error::new(error).at(entry.key_span))?;
        }
        if let Some(field) = file.get("network") {
            let (membership, key) = network(source, field, interface)?;
            setup.set_network(membership, key);
        }
        Ok(Self { socket, setup })
    }
}

/// Returns their names. A parent may come after its children.
fn groups<'a>(entries: &[Field<'a>], setup: &mut Setup) -> Result<Vec<&'a str>> {
    if let Some(excess) = entries.get(MOST_GROUPS) {
        return Err(excess.error(format!("the limit is {MOST_GROUPS} groups")));
    }
    let below = || entries.iter().filter(|entry| entry.key != ALL);
    let names = Vec::from_iter([ALL].into_iter().chain(below().map(|entry| entry.key)));
    let mut orphans = Vec::new();
    for entry in below() {
        let table = entry.table()?.with_keys(&["parent", "members"])?;
        let parent = table.optional("parent", |field| group(field, field.text()?, &names))?;
        orphans.push((entry, parent.unwrap_or(ALL)));
    }
    let mut parents = vec![ALL];
    while let Some(parent) = parents.pop() {
        for (entry, _) in orphans.extract_if(.., |(_, wanted)| *wanted == parent) {
            let added = setup.add_group(entry.key, parent);
            added.map_err(|error| Error::new(error).at(entry.key_span.clone()))?;
            parents.push(entry.key);
        }
    }
    if let Some((entry, _)) = orphans.first() {
        let circle = format!("the parents of `{}` go round in a circle", excerpt(entry.key));
        return Err(Error::new(circle).at(entry.key_span.clone()));
    }
    for entry in entries {
        let table = entry.table()?;
        let table = if entry.key == ALL { table.with_keys(&["members"])? } else { table };
        for member in table.list("members", MOST_MEMBERS)? {
            let number = member.number(0..=u32::MAX.into()).map(|number| number.to_string());
            let user = number.or_else(|_| member.text().map(String::from))?;
            setup.add_member(entry.key, &user).map_err(|error| member.error(error))?;
        }
    }
    Ok(names)
}

/// The group that a field names, in any letter case that fits only one.
fn group<'a>(field: &Field, name: &str, names: &[&'a str]) -> Result<&'a str> {
    let all = || names.iter().copied();
    let alike = Vec::from_iter(all().filter(|known| known.eq_ignore_ascii_case(name)));
    let found = alike.iter().find(|known| **known == name || alike.len() == 1).copied();
    found.ok_or_else(|| field.blame(Error::unknown("group", name, all())))
}

fn tool(source: &Source, entry: &Field, groups: &[&str]) -> Result<StaticTool> {
    let keys = [&["command", "group", "user"][..], &ROLES.map(|(key, _)| key)].concat();
    let table = entry.table()?.with_keys(&keys)?;
    let command = table.require("command", "command = [\"PROGRAM\", \"ARGUMENT\"]")?;
    let words = command.list(MOST_ARGUMENTS).map_err(|error| match command.text() {
        Ok(_) => error.help("no shell reads it, so each word is an item: [\"sort\", \"-n\"]"),
        Err(_) => error,
    })?;
    let words: Vec<_> = words.iter().map(Field::exact_text).collect::<Result<_>>()?;
    let mut tool = StaticTool::new(entry.key, words);
    tool.directory = std::path::absolute(source.beside(".")).ok();
    tool.user = table.optional("user", Field::text)?.map(Into::into);
    if let Some(field) = table.get("group") {
        tool.group = group(field, field.text()?, groups)?.into();
    }
    for (key, role) in ROLES {
        for field in table.list(key, INTERESTS)? {
            let mut interest: Interest =
                field.text()?.parse().map_err(|error| field.error(error))?;
            if let Some(name) = interest.group() {
                let name = group(&field, name, groups)?;
                interest = interest.in_group(name);
            }
            tool.interests.push((role, interest));
        }
    }
    if tool.interests.is_empty() {
        let error = Error::new("nothing would start this tool").at(entry.key_span.clone());
        return Err(error.help("add `provides`, `listens`, `observes` or `links`"));
    }
    Ok(tool)
}

fn network(source: &Source, field: &Field, chosen: Option<Ipv4Addr>) -> Result<(Membership, Key)> {
    let table = field.table()?.with_keys(&["address", "key_file", "interface", "hops"])?;
    let address = table.require("address", "address = \"239.255.74.1:7400\"")?;
    let group = address.text()?.parse::<SocketAddrV4>().ok();
    let group = group.filter(|it| it.ip().is_multicast() && it.port() > 0).ok_or_else(|| {
        let error = address.error("this is not an IPv4 multicast address with a port");
        error.help("239.255.0.0 to 239.255.255.255 are for local use, as in 239.255.74.1:7400")
    })?;
    let interface = table.optional("interface", |field| {
        let error = |_| field.error("this is not an IPv4 address").help("give one of this host's");
        field.text()?.parse().map_err(error)
    })?;
    let hops = table.optional("hops", |field| field.number(1..=255))?.unwrap_or(1);

    let key_file = table.require("key_file", "key_file = \"switch.key\"")?;
    let key_path = path(source, key_file)?;
    let key = key(&key_path).map_err(|error| {
        key_file.error(format!("cannot use {}: {error}", key_path.display())).help(MAKE_A_KEY)
    })?;
    let membership = Membership::bind(group).map_err(|error| address.error(error))?;
    let interface = chosen.or(interface).unwrap_or(Ipv4Addr::UNSPECIFIED);
    Ok((membership.on_interface(interface).with_hops(hops as u8), key))
}

/// What an editor adds around it on one host does not make it another key.
fn key(path: &Path) -> io::Result<Key> {
    let (file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.permissions().mode() & 0o006 != 0 {
        return Err(io::Error::other("every user has access to it; use `chmod o-rw`"));
    }
    if file.take(KEY_BYTES + 1).read_to_end(&mut bytes)? as u64 > KEY_BYTES {
        return Err(io::Error::other(format!("a key has at most {KEY_BYTES} bytes")));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    Key::new(bytes.trim_ascii()).map_err(io::Error::other)
}

fn path(source: &Source, field: &Field) -> Result<PathBuf> {
    match field.text()? {
        "" => Err(field.error(format!("`{}` is empty", field.key))),
        path => Ok(source.beside(path)),
    }
}
