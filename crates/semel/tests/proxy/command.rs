use std::{
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    process::{Command, Stdio},
};

use relay::Port;
use rustix::process::{Pid, Signal, kill_process};

use super::*;

#[track_caller]
fn assert_fails(arguments: &[&str], status: i32, phrase: &str) {
    let output = Command::new(SEMEL).arg("proxy").args(arguments).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(status) && said.contains(phrase), "{arguments:?}: {}: {said}", output.status);
}

#[test]
fn bad_fractions_are_wrong_usage() {
    for flag in ["--lose-acks", "--delay", "--cut"] {
        for fraction in ["1.01", "-0.1", "NaN", "inf", "5%", ""] {
            assert_fails(&["--listen", "127.0.0.1:0", flag, fraction], 2, "a fraction from 0 to 1");
        }
    }
    assert_fails(&["--listen", "127.0.0.1:0", "--delay-ms", "5"], 2, "--delay <FRACTION>");
}

#[test]
fn an_unreachable_cluster_and_a_taken_port_fail_with_the_cause() {
    let (closed, cluster) = (Port::reserve().unwrap(), Cluster::start(options(1)).unwrap());
    let (closed, node) = (&closed.address, &cluster.bootstrap()[0]);
    assert_fails(&["--listen", "127.0.0.1:0", "--bootstrap", closed], 1, &format!("{closed} (Connection refused"));
    assert_fails(&["--listen", node, "--bootstrap", &format!("{closed},{node}")], 1, "Address already in use");
}

#[test]
fn it_loses_acks_warns_of_tls_and_counts_at_the_end() {
    let cluster = Cluster::start(options(1)).unwrap();
    let mut command = Command::new(SEMEL);
    command.args(["tether", &std::process::id().to_string(), "proxy", "--listen", "127.0.0.1:0", "--lose-acks", "1"]);
    let mut proxy = command.args(["--bootstrap", &cluster.bootstrap()[0]]).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(proxy.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut after = |phrase| log.find_map(|line| Some(line.split_once(phrase)?.1.to_owned())).expect(phrase);
    let address = after("listening on ");

    let mut secure = TcpStream::connect(&address).unwrap();
    secure.write_all(b"\x16\x03\x01\x02").unwrap();
    after("it speaks TLS, which cannot pass");

    write(&writer(&cluster.bootstrap()[0], "acks", "all"), "t", 0..3);
    write(&writer(&address, "retries", "2"), "t", [7]);
    assert_eq!(read(&address, "t"), [0, 1, 2, 7, 7, 7]);

    kill_process(Pid::from_child(&proxy), Signal::INT).unwrap();
    assert!(after("stopped after ").ends_with("lost acknowledgements: 3, delays: 0, cuts: 0"));
    assert!(proxy.wait().unwrap().success());
}
