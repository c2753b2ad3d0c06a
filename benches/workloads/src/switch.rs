//! The experiment of the message switcher's paper: [`Workload::Switch`] and its parts.

use std::process::Child;
use std::sync::mpsc;
use std::thread;

use crate::{Measurement, Trial, Workload, cpu_seconds_of, sum_below};

const BODY: usize = 200;

/// A server that has been started, and the means to connect to it.
pub trait Switch {
    /// One connection.
    type Tool: Tool;

    /// Returns once it takes connections.
    fn start() -> Self;
    /// The server's process.
    fn server(&mut self) -> &mut Child;
    /// Returns once the tool's interests are in force.
    fn connect(&self, interests: &[String]) -> Self::Tool;
}

/// A client, which one thread uses.
pub trait Tool: Send + 'static {
    /// Sends a notification, now or with later ones.
    fn queue(&mut self, subject: &str, body: &[u8]);
    /// Returns once the server has them all.
    fn flush(&mut self);
    /// Passes the next notification's body to `read`.
    fn receive(&mut self, read: impl FnOnce(&[u8]));
}

/// How many tools receive each burst.
pub(crate) fn audiences(workload: Workload) -> &'static [u64] {
    match workload {
        Workload::Switch1 => &[1],
        Workload::Switch4 => &[4],
        _ => &[1, 2, 3, 4],
    }
}

pub(crate) fn checksum(workload: Workload, size: u64) -> u64 {
    audiences(workload).iter().sum::<u64>() * sum_below(size)
}

/// Each tool is a thread of this process, with a connection of its own.
pub fn run<S: Switch>(trial: Trial) -> Measurement {
    let (mut switch, size, (done, sums)) = (Stopping(S::start()), trial.size, mpsc::channel());
    let bursts = Vec::from_iter(audiences(trial.workload).iter().map(|&tools| {
        let subjects = ["saved", "built"].map(|what| format!("session{tools}.{what}"));
        for _ in 0..tools {
            let (tool, done) = (switch.0.connect(&subjects), done.clone());
            thread::spawn(move || done.send(thread::spawn(move || receive(tool, size)).join()));
        }
        (tools, subjects)
    }));
    let (mut sender, mut body) = (switch.0.connect(&[]), [b'x'; BODY]);

    let before = cpu_seconds_of(switch.0.server());
    let mut measurement = trial.measure(|| {
        let burst = |(tools, subjects): &(u64, [String; 2])| {
            for number in 0..size {
                body[..8].copy_from_slice(&number.to_le_bytes());
                sender.queue(&subjects[number as usize % 2], &body);
            }
            sender.flush();
            sums.iter()
                .take(*tools as usize)
                .map(|sum| sum.expect("a tool has failed"))
                .sum::<u64>()
        };
        bursts.iter().map(burst).sum()
    });
    measurement.cpu_seconds += cpu_seconds_of(switch.0.server()) - before;
    measurement
}

fn receive(mut tool: impl Tool, size: u64) -> u64 {
    let mut sum = 0;
    for expected in 0..size {
        tool.receive(|body| {
            let number = u64::from_le_bytes(body[..8].try_into().expect("it has eight bytes"));
            assert_eq!((number, body.len()), (expected, BODY));
            sum += number;
        });
    }
    sum
}

struct Stopping<S: Switch>(S);

impl<S: Switch> Drop for Stopping<S> {
    fn drop(&mut self) {
        let _ = self.0.server().kill();
        let _ = self.0.server().wait();
    }
}
