use std::{
    env, fs,
    io::{self, BufRead, BufReader, Read},
    path::Path,
    process::{Command, Stdio},
};

use rustix::process::{Pid, Signal, kill_process};
use verify::local::Error;

use super::*;

/// The living processes whose command line mentions this.
fn processes_with(word: &str) -> Vec<Pid> {
    let process = |entry: fs::DirEntry| {
        let command = fs::read(entry.path().join("cmdline")).ok()?;
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        String::from_utf8_lossy(&command).contains(word).then_some(pid)
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(process).collect()
}

#[test]
fn each_fault_stops_writes_and_recovery_loses_none() {
    let cluster = Cluster::start(options(3)).unwrap();
    let bootstrap = cluster.bootstrap().join(",");
    let writer = writer(&bootstrap, "enable.idempotence", "true");
    write(&writer, "t", 0..3);
    let faults: [&dyn Fn(i32); 4] = [
        &|node| cluster.kill(node).unwrap(),
        &|node| cluster.pause(node).unwrap(),
        &|node| cluster.partition(&[node]),
        &|node| cluster.nodes().into_iter().for_each(|other| cluster.block(node, other)),
    ];
    for (number, fault) in (3..).zip(faults) {
        // With two of three there is no majority.
        [1, 2].into_iter().for_each(fault);
        send(&writer, "t", [number]);
        assert!(writer.flush(Duration::from_millis(400)).is_err(), "{number} was acknowledged");
        cluster.recover().unwrap();
        writer.flush(PATIENCE).unwrap();
    }
    assert_eq!(read(&bootstrap, "t"), Vec::from_iter(0..7));
}

#[test]
fn a_node_that_ends_by_itself_is_reported_with_its_log_which_can_be_kept() {
    let refused = Cluster::start(Options { settings: vec!["num.partitions=many".into()], ..options(2) });
    let Err(Error::Exited(exit)) = refused else { panic!("it started, or failed otherwise") };
    assert!(exit.status.code() == Some(2) && exit.log.contains("num.partitions"), "{exit}");

    let logs = tempfile::tempdir().unwrap();
    // From a thread that ends, which must not take the node with it.
    let options = Options { keep_logs: Some(logs.path().join("new")), ..options(1) };
    let cluster = thread::spawn(|| Cluster::start(options)).join().unwrap().unwrap();
    write(&writer(&cluster.bootstrap()[0], "acks", "all"), "t", 0..1);
    cluster.kill(1).and_then(|()| cluster.recover()).unwrap();

    kill_process(processes_with(&format!("--listen\0{}\0", cluster.bootstrap()[0]))[0], Signal::TERM).unwrap();
    eventually("the exit is noticed", || cluster.check().is_err());
    let said = cluster.kill(1).unwrap_err().to_string();
    assert!(said.starts_with("node 1 ended by itself") && said.ends_with("stopped"), "{said}");
    drop(cluster);
    assert_eq!(fs::read_to_string(logs.path().join("new/node-1.log")).unwrap().matches("listening on").count(), 2);
}

#[test]
#[ignore = "the parent process for the test below"]
fn holds_a_cluster_until_its_input_ends() {
    let cluster = Cluster::start(options(2)).unwrap();
    cluster.pause(2).unwrap();
    println!("\nready");
    io::stdin().read_to_end(&mut Vec::new()).unwrap();
}

#[test]
fn nothing_outlives_the_parent_even_if_it_is_killed() {
    for is_killed in [false, true] {
        let scratch = tempfile::tempdir().unwrap();
        let remains = |path: &Path| (processes_with(path.to_str().unwrap()).len(), path.read_dir().unwrap().count());
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--ignored", "--no-capture", "holds_a_cluster"]).env("TMPDIR", scratch.path());
        let mut parent = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut said = BufReader::new(parent.stdout.take().unwrap()).lines();
        assert!(said.any(|line| line.unwrap() == "ready"));
        // Two nodes and the sweeper.
        assert_eq!(remains(scratch.path()), (3, 1));
        if is_killed {
            parent.kill().unwrap();
            parent.wait().unwrap();
            eventually("nothing remains", || remains(scratch.path()) == (0, 0));
        } else {
            assert!(parent.wait().unwrap().success());
            assert_eq!(remains(scratch.path()), (0, 0));
        }
    }
}
