//! The gateway as a child process, with its file in a temporary folder.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};
use std::sync::mpsc;
use std::time::Instant;

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, kill_process, setrlimit};
use serde_json::Value;
use tempfile::TempDir;

use crate::peer::{PATIENCE, Peer};

/// One supplier, and one consumer with these settings on route 1.
pub fn simple(settings: &str) -> String {
    format!(
        "suppliers.in.listen = '@in'\nroutes.1 = ['out']\n[consumers.out]\nlisten = '@out'\n{settings}\n"
    )
}

pub struct Gateway {
    /// Before the folder, so that it has ended when that is removed.
    running: Option<Running>,
    pub folder: TempDir,
    addresses: RefCell<HashMap<String, SocketAddr>>,
}

struct Running {
    child: Child,
    log: mpsc::Receiver<String>,
    /// Lines that have been passed over, and may be asked for later.
    skipped: RefCell<Vec<String>>,
    output: mpsc::Receiver<String>,
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Gateway {
    /// With nothing running.
    pub fn new() -> Self {
        let limit = getrlimit(Resource::Nofile);
        let _ = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit });
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        Self { running: None, folder, addresses: RefCell::default() }
    }

    pub fn running(file: &str) -> Self {
        Self::new().start(file)
    }

    pub fn start(mut self, file: &str) -> Self {
        self.write(file);
        let mut command = self.command("gateway");
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (log, output) = (lines(child.stderr.take()), lines(child.stdout.take()));
        self.running = Some(Running { child, log, skipped: RefCell::default(), output });
        self.await_log("is running");
        self
    }

    pub fn command(&self, name: &str) -> Command {
        let program = std::env::var_os("KOMPICS").unwrap_or(env!("CARGO_BIN_EXE_kompics").into());
        let mut command = Command::new(program);
        command.current_dir(&self.folder).args([name, "gateway.toml"]).env("NO_COLOR", "1");
        command
    }

    /// `'@NAME'` stands for an address.
    pub fn write(&self, file: &str) {
        let mut pieces = file.split("'@");
        let mut text = String::from(pieces.next().unwrap());
        for (name, rest) in pieces.map(|piece| piece.split_once('\'').unwrap()) {
            text += &format!("'{}'{rest}", self.address(name));
        }
        fs::write(self.folder.path().join("gateway.toml"), text).unwrap();
    }

    /// Each run has a loopback address of its own, and ports that the system does not hand out.
    pub fn address(&self, name: &str) -> SocketAddr {
        static PORTS: AtomicU16 = AtomicU16::new(20_000);
        let [_, top, high, low] = std::process::id().to_be_bytes();
        let host = match cfg!(target_os = "linux") {
            true => Ipv4Addr::new(127, 128 | top, high, low),
            false => Ipv4Addr::LOCALHOST,
        };
        let fresh = || (host, PORTS.fetch_add(1, Relaxed)).into();
        *self.addresses.borrow_mut().entry(name.into()).or_insert_with(fresh)
    }

    pub fn connect(&self, name: &str) -> Peer {
        Peer::connect(self.address(name))
    }

    /// Returns once the gateway knows of it.
    pub fn consumer(&self, name: &str) -> Peer {
        let peer = self.connect(name);
        self.await_log(&format!("is connected at {}", peer.socket().local_addr().unwrap()));
        peer
    }

    pub fn listen(&self, name: &str) -> TcpListener {
        TcpListener::bind(self.address(name)).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process().child), signal).unwrap();
    }

    pub fn reload(&self, file: &str) {
        self.write(file);
        self.signal(Signal::HUP);
        let line =
            self.await_line(|line| line.contains("has reloaded") || line.contains("is refused"));
        assert!(line.contains("has reloaded"));
    }

    /// Returns once the log has said why.
    pub fn reload_in_vain(&self, file: &str, cause: &str) {
        self.write(file);
        self.signal(Signal::HUP);
        self.await_log("is refused");
        self.await_log(cause);
    }

    /// Each line answers one call.
    #[track_caller]
    pub fn await_log(&self, text: &str) -> String {
        self.await_line(|line| line.contains(text))
    }

    #[track_caller]
    fn await_line(&self, is_wanted: impl Fn(&str) -> bool) -> String {
        let Running { log, skipped, .. } = self.process();
        let mut skipped = skipped.borrow_mut();
        if let Some(index) = skipped.iter().position(|line| is_wanted(line)) {
            return skipped.remove(index);
        }
        loop {
            match log.recv_timeout(PATIENCE).expect("the log has such a line") {
                line if is_wanted(&line) => return line,
                line => skipped.push(line),
            }
        }
    }

    pub fn counts(&self) -> Value {
        self.signal(Signal::USR1);
        self.process().output.recv_timeout(PATIENCE).unwrap().parse().unwrap()
    }

    /// Asks until the count at this path, such as `/consumers/out/queued`, has reached `least`.
    #[track_caller]
    pub fn await_count(&self, path: &str, least: impl Into<u64>) -> Value {
        let (began, least) = (Instant::now(), least.into());
        loop {
            let counts = self.counts();
            if counts.pointer(path).unwrap().as_u64().unwrap() >= least {
                return counts;
            }
            assert!(began.elapsed() < PATIENCE, "{path} stays below {least}: {counts}");
        }
    }

    /// A number in the process's status, such as `Threads`, or `VmHWM` in KiB.
    #[cfg(target_os = "linux")]
    pub fn status(&self, key: &str) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        line.split_whitespace().nth(1).unwrap().parse().unwrap()
    }

    pub fn id(&self) -> u32 {
        self.process().child.id()
    }

    /// Returns the totals of its log.
    pub fn stop(self) -> String {
        self.signal(Signal::TERM);
        self.await_end()
    }

    pub fn await_end(mut self) -> String {
        let totals = self.await_log("frames received");
        let running = self.running.as_mut().unwrap();
        assert_eq!(running.child.wait().unwrap().code(), Some(0));
        let mut log = running.skipped.take().into_iter().chain(running.log.iter());
        assert_eq!(log.find(|line| line.contains("dead letter")), None);
        totals.split_once("INFO ").unwrap().1.into()
    }

    fn process(&self) -> &Running {
        self.running.as_ref().expect("it is running")
    }
}

/// They go to the test's output too.
fn lines(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        for line in BufReader::new(pipe.unwrap()).lines().map_while(Result::ok) {
            if !line.starts_with('{') {
                eprintln!("{line}");
            }
            let _ = sender.send(line);
        }
    });
    receiver
}
