//! `certs`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use kompics_check::Verdict;
use kompics_net::sockets::{Authority, Credentials};

use crate::error::{Error, Result};
use crate::file::{AUTHORITY, Certificates, GatewayFile, Hosts};
use crate::output::Output;

const EXAMPLES: &str = "\
Examples:
  $0 certs cluster.toml
  $0 certs cluster.toml --also client

It makes the files that are missing, and never changes one that is there.";

/// Make the certificates and keys of a cluster, for TLS
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Certs {
    /// The file of a cluster or a gateway, which has [tls] with the directory to fill
    file: PathBuf,
    /// Make a certificate for this name too, such as a client's
    #[arg(long, value_name = "NAME")]
    also: Vec<String>,
}

impl Certs {
    pub(super) fn execute(self) -> Result<Verdict> {
        let (names, files) = if GatewayFile::is_at(&self.file) {
            let file = GatewayFile::read(&self.file)?;
            (file.names(), file.certificates.map(|(files, _)| files))
        } else {
            let hosts = Hosts::read(&self.file)?;
            (hosts.names(), hosts.certificates().cloned())
        };
        let files = &files.ok_or_else(|| {
            Error::new(format!("{} does not ask for TLS", self.file.display()))
                .help("add [tls], and under it directory = \"certs\"")
        })?;
        let names = [names, self.also].concat();
        if let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(AUTHORITY)) {
            return Err(Error::new(format!("`{name}` is the name of the authority's files")));
        }
        let made = make(files, &names)?;
        fs::create_dir_all(&files.0).map_err(failure("make", &files.0))?;
        let mut report = String::new();
        for (name, Credentials { certificate, key }) in &made {
            let paths = [files.certificate(name), files.key(name)];
            create(&paths[1], key, 0o600)?;
            create(&paths[0], certificate, 0o644)
                .inspect_err(|_| _ = fs::remove_file(&paths[1]))?;
            report += &format!("made {} and {}\n", paths[0].display(), paths[1].display());
        }
        report += match made.is_empty() {
            true => "every certificate is there already\n",
            false => "give each host ca.crt and its own two files, and keep ca.key to yourself\n",
        };
        Output::default().text(|| report)?;
        Ok(Verdict::Holds)
    }
}

/// All that is missing, so that nothing is written unless everything can be made.
fn make<'a>(files: &Certificates, names: &'a [String]) -> Result<Vec<(&'a str, Credentials)>> {
    // Also for those that exist, since this is what refuses a name that is no file's.
    let fresh = Authority::generate().map_err(Error::new)?;
    let mut issued = fresh.issue(names).map_err(Error::new)?;
    // A key may have gone to its host, and its certificate is then enough.
    let is_missing = |name: &str| !exists(&files.certificate(name));
    let everyone = || names.iter().map(String::as_str);
    if let Some(name) =
        everyone().chain([AUTHORITY]).find(|it| is_missing(it) && exists(&files.key(it)))
    {
        let error = Error::new(format!("{} has no certificate", files.key(name).display()));
        return Err(error.help("put the certificate back, or move the key away"));
    }
    let mut made = Vec::new();
    if is_missing(AUTHORITY) {
        if let Some(name) = everyone().find(|name| !is_missing(name)) {
            let error = format!(
                "{} is from an authority that is not there",
                files.certificate(name).display()
            );
            return Err(
                Error::new(error).help("put ca.crt and ca.key back, or use an empty directory")
            );
        }
        made.push((AUTHORITY, fresh.credentials().clone()));
    } else if everyone().any(is_missing) {
        let [certificate, key] =
            [files.certificate(AUTHORITY), files.key(AUTHORITY)].map(|it| read(&it));
        let authority = Authority::restore(Credentials { certificate: certificate?, key: key? });
        issued = authority.and_then(|authority| authority.issue(names)).map_err(Error::new)?;
    }
    made.extend(everyone().zip(issued).filter(|(name, _)| is_missing(name)));
    Ok(made)
}

/// A link that leads nowhere counts, since it is not ours to replace.
fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(failure("read", path))
}

fn create(path: &Path, text: &str, mode: u32) -> Result<()> {
    let opened = OpenOptions::new().write(true).create_new(true).mode(mode).open(path);
    let mut file = opened.map_err(failure("make", path))?;
    let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
    written.inspect_err(|_| _ = fs::remove_file(path)).map_err(failure("write", path))
}

fn failure(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::new(format!("cannot {action} {}: {error}", path.display()))
}
