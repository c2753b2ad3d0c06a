//! One measurement: its clocks, its memory and its checksum.

use std::{fmt, fs, process::Child, str::FromStr, thread, time::Duration};

use rustix::time::{ClockId, clock_gettime};

use crate::{Metric, Workload, tally::Tally};

/// Long enough for components that were just created to start, and for their workers to go idle.
const SETTLE: Duration = Duration::from_millis(10);

/// What a contender is asked to run.
#[derive(Debug)]
pub struct Trial {
    /// The workload.
    pub workload: Workload,
    /// How many workers may run components. The calling thread only sets up and waits.
    pub threads: usize,
    /// The size, whose meaning the [`Workload`] gives.
    pub size: u64,
}

/// The outcome of a [`Trial`] whose checksum was right.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measurement {
    /// The figure, in the workload's [`Metric`].
    pub figure: f64,
    /// Elapsed time.
    pub seconds: f64,
    /// User and system time, over all threads of the process.
    pub cpu_seconds: f64,
    /// For a workload that times its operations.
    pub latency: Option<Latency>,
}

/// How long operations take, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Latency {
    /// The median.
    pub p50: f64,
    /// The 99th percentile.
    pub p99: f64,
}

impl Trial {
    /// Measures `work`, which returns its checksum. Set up before this call and tear down after it.
    ///
    /// # Panics
    ///
    /// If the checksum is wrong.
    pub fn measure(self, work: impl FnOnce() -> u64) -> Measurement {
        let spec = self.workload.spec();
        let bytes_before = (spec.metric == Metric::Bytes).then(resident_bytes);
        let cpu_start = read(ClockId::ProcessCPUTime);
        let start = read(ClockId::Monotonic);
        let checksum = work();
        let seconds = (read(ClockId::Monotonic) - start).as_secs_f64();
        let cpu_seconds = (read(ClockId::ProcessCPUTime) - cpu_start).as_secs_f64();
        assert_eq!(checksum, (spec.checksum)(self.workload, self.size), "checksum of {self:?}");

        let operations = (spec.operations * self.size) as f64;
        let figure = match bytes_before {
            Some(before) => (resident_bytes() - before) / operations,
            None => operations / seconds,
        };
        Measurement { figure, seconds, cpu_seconds, latency: None }
    }

    /// Measures from the first call of `signal`, one for each of `starters`, until `tally` is full.
    pub(crate) fn measure_signalled(
        self,
        starters: impl Iterator<Item = usize>,
        mut signal: impl FnMut(usize),
        tally: &Tally,
    ) -> Measurement {
        thread::sleep(SETTLE);
        self.measure(|| {
            starters.for_each(&mut signal);
            tally.wait()
        })
    }
}

/// The user and system time of another process, such as a server.
pub fn cpu_seconds_of(process: &Child) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/stat", process.id()));
    let status = status.expect("measuring another process needs Linux");
    let (_, fields) = status.rsplit_once(") ").expect("the status has a name");
    let times = fields.split(' ').skip(11).take(2);
    let ticks: f64 = times.map(|ticks| ticks.parse::<f64>().expect("it is a number")).sum();
    ticks / rustix::param::clock_ticks_per_second() as f64
}

/// Asks the kernel and not the C library, whose clocks MadSim replaces with simulated ones.
fn read(clock: ClockId) -> Duration {
    clock_gettime(clock).try_into().expect("the clock is not negative")
}

fn resident_bytes() -> f64 {
    let status = fs::read_to_string("/proc/self/status").expect("measuring memory needs Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kibibytes = line.and_then(|line| line.trim_end_matches("kB").trim().parse::<f64>().ok());
    kibibytes.expect("the status has a resident size") * 1024.0
}

impl fmt::Display for Measurement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {} {}", self.figure, self.seconds, self.cpu_seconds)?;
        self.latency.map_or(Ok(()), |Latency { p50, p99 }| write!(formatter, " {p50} {p99}"))
    }
}

impl FromStr for Measurement {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let numbers: Result<Vec<f64>, _> = line.split_whitespace().map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[figure, seconds, cpu_seconds]) => {
                Ok(Self { figure, seconds, cpu_seconds, latency: None })
            }
            Ok(&[figure, seconds, cpu_seconds, p50, p99]) => {
                Ok(Self { figure, seconds, cpu_seconds, latency: Some(Latency { p50, p99 }) })
            }
            _ => Err(format!("`{line}` is not a measurement")),
        }
    }
}
