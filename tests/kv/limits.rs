//! The stated limits, and what stays bounded.

use std::fs;

use kompics::services::kv::RedisServer;

use crate::client::encode;
use crate::cluster::Cluster;

#[test]
fn keys_values_and_clients_have_limits() {
    let cluster = Cluster::running(1, &["--timeout", "60s", "--clients", "1"]);
    let mut client = cluster.client(0);
    let (key, value) = ("k".repeat(RedisServer::KEY_BYTES), "v".repeat(RedisServer::VALUE_BYTES));
    assert_eq!(client.ask(&format!("SET {key} {value}")), "+OK");
    let refusals = [
        (format!("GET {key}k"), "-ERR the key has 65537 bytes; the limit is 65536"),
        (format!("SET {key} {value}v"), "-ERR the value has 1048577 bytes; the limit is 1048576"),
        (
            format!("SET {key} {value} IFEQ {value}"),
            "-ERR the command is larger than 2 MiB; nothing has changed",
        ),
    ];
    for (command, refusal) in refusals {
        assert_eq!(client.ask(&command), refusal);
    }

    let mut excess = cluster.client(0);
    assert_eq!(excess.reply(), "-ERR max number of clients reached: 1");
    assert!(excess.is_closed());

    // More than a connection may hold unread.
    assert_eq!(client.ask(&format!("SET k {value}")), "+OK");
    client.send("GET k\n".repeat(100).as_bytes()).unwrap();
    (0..100).for_each(|_| assert!(client.reply()[1..] == value));
}

/// The largest folder and resident size of any replica, in MiB.
#[cfg(target_os = "linux")]
fn footprint(cluster: &Cluster) -> [u64; 2] {
    let disk = |rank| {
        // A segment may go while they are being counted.
        let files = fs::read_dir(cluster.data(rank)).unwrap().flat_map(|file| file?.metadata());
        files.map(|file| file.len()).sum::<u64>() >> 20
    };
    let memory = |rank| {
        let status = fs::read_to_string(format!("/proc/{}/status", cluster.pid(rank))).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() >> 10
    };
    [(0..3).map(disk).max().unwrap(), (0..3).map(memory).max().unwrap()]
}

#[test]
#[ignore = "it writes 500 MiB to each replica"]
#[cfg(target_os = "linux")]
fn large_runs_of_overwrites_keep_disk_and_memory_bounded() {
    let cluster = Cluster::running(3, &["--timeout", "60s"]);
    let (mut client, value) = (cluster.client(0), "v".repeat(1024));
    let pass = (0..1024).flat_map(|key| encode(&["SET", &key.to_string(), &value]));
    let pass = Vec::from_iter(pass);
    for written in 1..=500 {
        client.send(&pass).unwrap();
        (0..1024).for_each(|_| assert_eq!(client.reply(), "+OK"));
        if written % 100 == 0 {
            let [disk, memory] = footprint(&cluster);
            println!("after {written} MiB: {disk} MiB on disk, a peak of {memory} MiB in memory");
            assert!(disk < 200 && memory < 200);
        }
    }
}
