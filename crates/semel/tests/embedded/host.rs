//! A test broker is a good guest in its process.

use std::{fs, net::TcpStream, process::Command, thread, time::Instant};

use rdkafka::producer::{BaseProducer, Producer};
use server::TestBroker;

use crate::clients::*;

fn write_crash_and_read(value: &str) {
    let mut broker = TestBroker::start();
    write(&producer(&broker.bootstrap(), PLAIN), value);
    broker.restart();
    assert_eq!(read(&broker.bootstrap()), [value]);
}

#[test]
fn several_run_at_once_and_share_nothing() {
    thread::scope(|scope| {
        for value in ["a", "b", "c", "d"] {
            scope.spawn(|| write_crash_and_read(value));
        }
    });
}

#[tokio::test]
async fn it_runs_inside_a_runtime_that_the_test_blocks() {
    write_crash_and_read("debit");
}

#[test]
fn dropping_it_takes_its_directory_and_its_connections() {
    let broker = TestBroker::start();
    let (directory, client) = (broker.data_dir().to_owned(), TcpStream::connect(broker.bootstrap()).unwrap());
    assert!(directory.join("manifest").exists());
    client.set_nonblocking(true).unwrap();
    drop(broker);
    assert!(!directory.exists());
    assert!(!client.peek(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock));
}

#[test]
fn it_can_demand_a_login() {
    let mut broker = TestBroker::builder()
        .set("listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT")
        .set("sasl.enabled.mechanisms", "PLAIN")
        .set("semel.bootstrap.user", "ada:sesame")
        .start();
    broker.restart();
    let mut config = config(&broker.bootstrap());
    config.set("security.protocol", "sasl_plaintext").set("sasl.mechanism", "PLAIN");
    let producer: BaseProducer = config.set("sasl.username", "ada").set("sasl.password", "sesame").create().unwrap();
    assert_eq!(producer.client().fetch_metadata(None, PATIENCE).unwrap().brokers().len(), 1);
}

#[test]
fn a_bad_setting_is_named() {
    for (name, value, words) in [
        ("num.partition", "3", "num.partitions"),
        ("num.partitions", "many", "num.partitions"),
        ("listeners", "PLAINTEXT://127.0.0.1:0", "chosen by the test broker"),
    ] {
        let error = TestBroker::builder().set(name, value).try_start().err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn it_catches_no_signal_and_sets_no_logger() {
    let _broker = TestBroker::builder().http().start();
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    let caught = u64::from_str_radix(caught.trim(), 16).unwrap();
    for signal in [rustix::process::Signal::INT, rustix::process::Signal::TERM, rustix::process::Signal::XFSZ] {
        assert_eq!(caught >> (signal.as_raw() - 1) & 1, 0, "{signal:?} is caught");
    }
    assert!(!tracing::dispatcher::has_been_set());
}

#[test]
fn its_crate_brings_no_client_library_allocator_or_logger() {
    let tree = ["tree", "--frozen", "--package=semel-server", "--edges=normal,build", "--prefix=none"];
    let output = Command::new(env!("CARGO")).args(tree).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let tree = String::from_utf8(output.stdout).unwrap();
    let crates = Vec::from_iter(tree.lines().filter_map(|line| line.split(' ').next()));
    assert!(crates.contains(&"semel-store"));
    for unwanted in ["rdkafka-sys", "openssl-sys", "mimalloc", "tracing-subscriber"] {
        assert!(!crates.contains(&unwanted), "{unwanted} is among its dependencies");
    }
}

#[test]
#[ignore = "measures, for docs/embedding.md"]
fn time_to_start() {
    let mut milliseconds = [const { Vec::new() }; 2];
    for _ in 0..100 {
        let began = Instant::now();
        let mut broker = TestBroker::start();
        let started = Instant::now();
        broker.restart();
        milliseconds[1].push(started.elapsed().as_secs_f64() * 1e3);
        milliseconds[0].push((started - began).as_secs_f64() * 1e3);
    }
    for (what, mut times) in ["start", "crash and restart"].into_iter().zip(milliseconds) {
        times.sort_by(f64::total_cmp);
        println!("{what}: median {:.1} ms, slowest of 100 {:.1} ms", times[50], times[99]);
    }
}
