//! One process of a scenario on its own, which plays its script and the faults that concern it.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant, SystemTime};

use kompics_check::{Cue, Director, Injection, Partition, Record, Scenario, Step, Timing, Verdict};
use kompics_net::ProcessId;
use kompics_store::disk::Disk;
use signal_hook::consts::{SIGINT, SIGKILL, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, raise};

use super::host::{Host, News, Seat};
use super::shaper::Shaping;
use crate::catalogue;
use crate::error::{Error, Result};
use crate::file::ScenarioFile;
use crate::output::{Output, text};

/// What the command line says of a node.
pub(crate) struct Settings {
    pub(crate) me: ProcessId,
    pub(crate) timing: Timing,
    pub(crate) unencrypted: bool,
    pub(crate) data: Option<PathBuf>,
}

enum Input {
    News(News),
    Record(Record),
    Stop,
}

struct Node<'a> {
    file: &'a ScenarioFile,
    settings: Settings,
    sender: mpsc::Sender<Input>,
    /// `None` between a crash and its recovery.
    host: Option<Host>,
    disk: Option<Disk>,
    partition: Option<Partition>,
    recoveries_left: usize,
}

/// Runs until the scenario's duration is over, a signal comes, or a component faults.
pub(crate) fn run(file: &ScenarioFile, settings: Settings) -> Result<Verdict> {
    super::log(tracing::Level::INFO);
    let (sender, inputs) = mpsc::channel();
    let stop = sender.clone();
    await_signals(move || _ = stop.send(Input::Stop))?;
    let (part, me) = (Arc::new(part_of(&file.scenario, settings.me)), settings.me);
    let scripted = part.processes[me.rank()].script.iter().filter(|it| matches!(it, Step::Recover));
    let timed = part.faults.iter().filter(|(_, fault)| *fault == Injection::Recover(me));
    let recoveries_left = scripted.count() + timed.count();
    let (host, disk, partition) = Default::default();
    let mut node = Node { file, settings, sender, host, disk, partition, recoveries_left };

    ProcessId::with_names(&part.names(), || {
        node.connect()?;
        node.open_storage()?;
        tracing::info!("{me} is listening, and waits for its peers");
        if let Ok(Input::News(News::Connected)) = inputs.recv() {
            tracing::info!("{me} is connected to all its peers, and starts");
            node.play(Director::new(part.clone(), file.stack.verbs()), &inputs)?;
        }
        Ok(report_end(me, node.host.take().map_or(Ok(()), Host::stop)))
    })
}

pub(crate) fn report_end(me: impl std::fmt::Display, end: Result<(), kompics::Fault>) -> Verdict {
    if let Err(fault) = end {
        tracing::error!("{me} has stopped: {fault}");
        return Verdict::Violated;
    }
    tracing::info!("{me} has stopped");
    Verdict::Holds
}

/// With nothing kept between starts, only the calendar tells a later one from an earlier.
pub(crate) fn incarnation() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64
}

/// The first signal asks for an orderly stop, and a second does not wait for it.
pub(crate) fn await_signals(stop: impl FnOnce() + Send + 'static) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])
        .map_err(|error| Error::new(format!("cannot handle signals: {error}")))?;
    std::thread::spawn(move || {
        let mut signals = signals.forever();
        signals.next();
        stop();
        signals.for_each(|signal| _ = emulate_default_handler(signal));
    });
    Ok(())
}

/// The scenario without what only other processes do or suffer.
fn part_of(scenario: &Scenario, me: ProcessId) -> Scenario {
    let mut part = scenario.clone();
    let others = part.processes.iter_mut().enumerate().filter(|(rank, _)| *rank != me.rank());
    others.for_each(|(_, process)| process.script.clear());
    part.faults.retain(|(_, fault)| match fault {
        Injection::Crash(process) | Injection::Recover(process) => *process == me,
        Injection::Pause(process) | Injection::Resume(process) => *process == me,
        Injection::Partition(_) | Injection::Heal => true,
    });
    part
}

impl Node<'_> {
    fn connect(&mut self) -> Result<()> {
        let (Settings { me, timing, unencrypted, .. }, file) = (&self.settings, self.file);
        let member = file.hosts.join(*me, *unencrypted)?;
        let (addresses, incarnation) = (member.addresses.clone(), incarnation());
        let (topology, timing) = (file.scenario.topology.clone(), *timing);
        let seat = Seat { me: *me, incarnation, addresses, topology, timing, seed: 0 };
        let sender = self.sender.clone();
        let host = Host::connect(seat, member, move |news| _ = sender.send(Input::News(news)));
        host.shape(Shaping::Partition(self.partition.clone()));
        self.host = Some(host);
        Ok(())
    }

    /// Only for a stack that stores something.
    fn open_storage(&mut self) -> Result<()> {
        let (stack, me) = (&self.file.stack, self.settings.me);
        if catalogue::may_store(stack) {
            let folder = crate::output::file_name(&format!("{}-{me}", stack.name()));
            let data = self.settings.data.clone();
            let data = data.unwrap_or_else(|| PathBuf::from("kompics-data").join(folder));
            let disk = Disk::open(&data, &format!("{me} of {}", stack.name()));
            self.disk = Some(disk.map_err(Error::new)?);
            tracing::info!("{me} keeps its stable storage in {}", data.display());
        }
        Ok(())
    }

    fn living(&mut self) -> &mut Host {
        self.host.as_mut().expect("the director knows whether it is up")
    }

    fn start(&mut self, began: Instant) {
        let (sender, ScenarioFile { stack, scenario, .. }) = (self.sender.clone(), self.file);
        let names = scenario.names();
        self.disk.clone().into_iter().for_each(|disk| self.living().mount(disk));
        self.living().start(stack, move |record| {
            if record.layer == Some(0) {
                let record = Record { time: began.elapsed(), ..record };
                print(&record, &names);
                let _ = sender.send(Input::Record(record));
            }
        });
    }

    fn play(&mut self, mut director: Director, inputs: &mpsc::Receiver<Input>) -> Result<()> {
        let (began, end) = (Instant::now(), self.file.scenario.duration.unwrap_or(Duration::MAX));
        self.start(began);
        loop {
            let now = began.elapsed().min(end);
            while let Some(cue) = director.poll(now) {
                match cue {
                    Cue::Request(_, request) => self.living().request(request),
                    Cue::Inject(injection) => self.inject(injection, began)?,
                }
            }
            if now == end {
                return Ok(());
            }
            let due = director.next_time().unwrap_or(end).min(end);
            match inputs.recv_timeout(due.saturating_sub(began.elapsed())) {
                Ok(Input::Record(record)) => director.observe(&record),
                Ok(Input::Stop | Input::News(News::Ended)) => return Ok(()),
                Ok(Input::News(News::Connected)) | Err(_) => {}
            }
        }
    }

    fn inject(&mut self, injection: Injection, began: Instant) -> Result<()> {
        if let Injection::Crash(_) | Injection::Pause(_) = injection {
            self.living().settle();
        }
        print(&Record::of_injection(began.elapsed(), &injection), &self.file.scenario.names());
        match injection {
            Injection::Crash(_) if self.recoveries_left == 0 => {
                raise(SIGKILL).map_err(Error::new)?
            }
            Injection::Crash(_) => self.host.take().into_iter().for_each(Host::crash),
            Injection::Recover(_) => {
                self.recoveries_left -= 1;
                self.connect()?;
                self.start(began);
            }
            Injection::Pause(_) => self.living().pause(),
            Injection::Resume(_) => self.living().resume(),
            Injection::Partition(partition) => self.repartition(Some(partition)),
            Injection::Heal => self.repartition(None),
        }
        Ok(())
    }

    fn repartition(&mut self, partition: Option<Partition>) {
        self.host.iter().for_each(|host| host.shape(Shaping::Partition(partition.clone())));
        self.partition = partition;
    }
}

fn print(record: &Record, names: &[String]) {
    let line = || ProcessId::with_names(names, || text::event(record, 0, ""));
    // It goes on, since its peers still need it.
    if let Err(error) = Output::default().text(line) {
        error.print();
    }
}
