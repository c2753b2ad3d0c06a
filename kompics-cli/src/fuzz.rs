//! Whatever is done to a file, its reader accepts it or gives an error, and never panics.
//! `KOMPICS_SEEDS` sets how many changed files each reader gets.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fastrand::Rng;
use kompics_check::jepsen::{self, ModelName};
use kompics_services::switch::Setup;
use kompics_sim::{SavedFailure, Search};

use crate::catalogue::Catalogue;
use crate::error::Result;
use crate::file::{GatewayFile, ScenarioFile, StoreFile, SwitchFile};

#[rustfmt::skip]
const INSERTS: &[&str] = &[
    "", " ", "\n", "\r\n", "\t", "\"", "'", "\\", "#", "#_", ";", "[", "]", "[[", "{", "}", "=", ".",
    ",", ":", "-", "é", "\u{feff}", "\u{0}", "😀", "\\u0000", "nil", "null", "true", "nan", "inf",
];
const NUMBERS: &[&str] =
    &["0", "1", "2", "-1", "0.5", "1e308", "255", "65536", "4294967295", "18446744073709551615"];

/// Makes a few changes to the words of `text`, and to what is between them.
fn mutate(text: &str, dice: &mut Rng) -> String {
    let mut pieces: Vec<&str> = Vec::new();
    for piece in text.split_inclusive(|letter: char| !letter.is_alphanumeric()) {
        let (word, mark) = piece.split_at(piece.floor_char_boundary(piece.len() - 1));
        pieces.extend([word, mark].into_iter().filter(|part| !part.is_empty()));
    }
    let is_number = |piece: &str| piece.starts_with(|first: char| first.is_ascii_digit());
    let numbers: Vec<_> = (0..pieces.len()).filter(|place| is_number(pieces[*place])).collect();
    for _ in 0..dice.usize(1..4) {
        let [here, there] = [(); 2].map(|()| dice.usize(..pieces.len()));
        match dice.u8(..5) {
            0 => pieces[here] = INSERTS[dice.usize(..INSERTS.len())],
            1 => pieces[here] = pieces[there],
            2 => pieces[here..].iter_mut().take(dice.usize(..30)).for_each(|piece| *piece = ""),
            _ => pieces[*dice.choice(&numbers).unwrap()] = NUMBERS[dice.usize(..NUMBERS.len())],
        }
    }
    pieces.concat()
}

/// `is_accepted` has to take the text as it is, and some but not all of its mutants.
fn fuzz(text: &str, is_accepted: impl Fn(&str) -> bool) {
    let seeds = std::env::var("KOMPICS_SEEDS").map_or(500, |seeds| seeds.parse().unwrap());
    assert!(is_accepted(text));
    let accepted = (0..seeds).filter(|seed| {
        let mutant = mutate(text, &mut Rng::with_seed(*seed));
        let outcome = catch_unwind(AssertUnwindSafe(|| is_accepted(&mutant)));
        outcome.unwrap_or_else(|_| panic!("seed {seed} gives a panic:\n{mutant}"))
    });
    assert!((1..seeds).contains(&(accepted.count() as u64)));
}

fn fuzz_file<T>(text: &str, read: impl Fn(&Path) -> Result<T>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fuzz(text, |text| {
        std::fs::write(&file, text).unwrap();
        read(file.path()).map_err(|error| error.render()).is_ok()
    });
}

#[test]
fn scenarios() {
    let (catalogue, text) = (
        Catalogue::stock(),
        r#"stack = "paxos"
duration = "10 s"
layers.pl = "pp2p"
links = { latency = "10 ms", jitter = "1 ms", loss = 0.1 }
[[link]]
from = "p1"
to = "p2"
latency = "800 ms"
both_ways = true
[processes.p1]
address = "127.0.0.1:7001"
script = ["wait 100 ms", "propose 1 héllo", "crash", "recover"]
[processes.p2]
[[faults]]
at = "2 s"
partition = [["p1"], ["p2"]]
one_way = true
[[faults]]
at = "3 s"
heal = true
"#,
    );
    fuzz_file(text, |path| ScenarioFile::read(path, &catalogue));
}

#[test]
fn stores() {
    let text = r#"[processes.p1]
address = "127.0.0.1:7001"
client_address = "[::1]:6381"
[processes.p2]
address = "unix://p2"
client_address = "127.0.0.1:6382"
"#;
    fuzz_file(text, StoreFile::read);
}

#[test]
fn gateways() {
    let text = r#"strategy = "pool"
workers = 2
longest_payload = "1 MiB"
drain_time = "2 s"
suppliers.sensors = { listen = "127.0.0.1:9000", suspended = true }
consumers.archive = { connect = "127.0.0.1:9001", queue = "16 MiB", lossless = true }
filters.redact = { library = "redact.so", argument = "é", routes = [1, 2] }
[routes]
1 = ["archive"]
2 = { to = ["archive"], suspended = true }
"#;
    fuzz_file(text, GatewayFile::read);
}

#[test]
fn switch_agents() {
    let text = r#"socket = "é.sock"
groups.design = { members = ["*", 1002] }
groups.alu = { parent = "design", members = [0] }
[tools.counter]
command = ["wc", "-w"]
group = "design"
provides = ["count.* name=*.vhd @design"]
"#;
    fuzz_file(text, |path| SwitchFile::read(path, Setup::new("lab").unwrap(), None));
}

#[test]
fn histories() {
    let log = "\
INFO  jepsen.util - 0\t:invoke\t:write\t1
INFO  jepsen.util - 0\t:info\t:write\t:timed-out
INFO  jepsen.util - 1\t:invoke\t:cas\t[1 2]
INFO  jepsen.util - 1\t:ok\t:cas\t[1 2]
";
    fuzz(log, |text| jepsen::check(text, ModelName::CasRegister).is_ok());
    let maps = r#"{:process 0, :type :invoke, :f :append, :key "a", :value "é]"}
#jepsen.history.Op{:process 0, :type :ok, :f :append, :key "a", :value "é]", :nodes #{\} 1}}
{:process 1, :type :invoke, :f :get, :key "a", :value nil} ; a comment
{:process 1, :type :ok, :f :get, :key "a", :value "é]"}
"#;
    fuzz(maps, |text| jepsen::check(text, ModelName::KeyValue).is_ok());
}

#[test]
fn saved_failures() {
    let catalogue = Catalogue::stock();
    let (stack, wanted) = (catalogue.stack("lazy-rb"), catalogue.abstraction("urb"));
    let stack = catalogue.against(stack.unwrap(), wanted.unwrap()).unwrap();
    let report = Search::new(stack.clone()).run();
    fuzz(&report.failure().unwrap().saved.to_json(), |text| {
        SavedFailure::from_json(text).is_ok_and(|saved| saved.replay(&stack).is_ok())
    });
}
