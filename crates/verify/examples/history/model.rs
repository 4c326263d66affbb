//! The history that a correct cluster could give, with aborts, unknown outcomes, resends and the gaps that they leave.

use std::io::{self, Write};

const TOPICS: [(&str, &str); 4] =
    [("idempotent", "idempotent"), ("dedup", "dedup"), ("transactional", "input"), ("transactional", "output")];
const PARTITIONS: usize = 3;
const LOGS: usize = TOPICS.len() * PARTITIONS;
const IDEMPOTENT: usize = 0;
const DEDUP: usize = 1;
const INPUT: usize = 2;
const OUTPUT: usize = 3;
const WATCHER: usize = 8;
const FINAL_READER: usize = 9;

/// An offset and a value.
type Stored = (u64, u64);

struct Model<W> {
    output: W,
    random: fastrand::Rng,
    micros: u64,
    numbers: u64,
    /// Sends and reads, those of the final read included.
    operations: u64,
    ends: [u64; LOGS],
    visible: [Vec<Stored>; LOGS],
    watched: [usize; LOGS],
    processed: [usize; LOGS],
}

macro_rules! line {
    ($model:ident, $event:literal, $($fields:tt)*) => {{
        $model.micros += 100;
        writeln!($model.output, "[{},{{\"{}\":{{{}}}}}]", $model.micros, $event, format_args!($($fields)*))
    }};
}

/// An operation is a send with its outcome, or a read.
pub fn write(output: impl Write, operations: u64, seed: u64) -> io::Result<()> {
    let (ends, visible, watched, processed) = Default::default();
    let random = fastrand::Rng::with_seed(seed);
    let mut model = Model { output, random, micros: 0, numbers: 0, operations: 0, ends, visible, watched, processed };
    line!(model, "start", r#""version":1,"target":"a model","seconds":1800,"faults":["kill"]"#)?;
    for log in 0..LOGS {
        let ((workload, topic), partition) = (TOPICS[log / PARTITIONS], log % PARTITIONS);
        line!(model, "log", r#""log":{log},"workload":"{workload}","topic":"{topic}","partition":{partition}"#)?;
    }
    line!(model, "fault", r#""kind":"kill","what":"node 1","since":0,"landed":1"#)?;
    while model.operations < operations {
        model.round()?;
    }
    model.final_read()
}

impl<W: Write> Model<W> {
    fn round(&mut self) -> io::Result<()> {
        for _ in 0..4 {
            let (log, is_answered) = (self.any_log(IDEMPOTENT), self.random.u8(..20) > 0);
            let stored = self.send(log, "", is_answered)?;
            if is_answered || self.random.bool() {
                self.reveal(log, stored);
            }

            let (log, id) = (self.any_log(DEDUP), format!(r#","id":{}"#, self.numbers));
            let stored = self.send(log, &id, is_answered)?;
            self.reveal(log, stored);
            if self.random.u8(..5) == 0 {
                self.send(log, &id, true)?;
            }
        }
        let records = self.random.usize(1..8);
        self.transaction(INPUT, &vec![None; records])?;
        let log = self.any_log(INPUT);
        let inputs: Vec<_> = self.visible[log][self.processed[log]..].iter().map(|&(_, value)| Some(value)).collect();
        if !inputs.is_empty() && self.transaction(OUTPUT, &inputs)? {
            self.processed[log] += inputs.len();
        }
        let log = self.random.usize(..LOGS);
        if log / PARTITIONS != INPUT { self.watch(log, "") } else { Ok(()) }
    }

    /// Whether it took effect.
    fn transaction(&mut self, topic: usize, inputs: &[Option<u64>]) -> io::Result<bool> {
        self.numbers += 1;
        let txn = self.numbers;
        line!(self, "begin", r#""client":{topic},"txn":{txn}"#)?;
        let in_txn = format!(r#","txn":{txn}"#);
        let mut written = Vec::new();
        for input in inputs {
            let (log, input) = (self.any_log(topic), input.map(|input| format!(r#","input":{input}"#)));
            written.push((log, self.send(log, &format!("{in_txn}{}", input.unwrap_or_default()), true)?));
        }
        let log = self.any_log(INPUT);
        self.watch(log, &in_txn)?;
        let takes_effect = match self.random.u8(..20) {
            0 => false,
            1 => line!(self, "commit", r#""txn":{txn}"#).map(|()| self.random.bool())?,
            2..5 => line!(self, "aborted", r#""txn":{txn}"#).map(|()| false)?,
            _ => {
                line!(self, "commit", r#""txn":{txn}"#)?;
                line!(self, "committed", r#""txn":{txn}"#).map(|()| true)?
            }
        };
        self.ends[topic * PARTITIONS..][..PARTITIONS].iter_mut().for_each(|marker| *marker += 1);
        written.into_iter().filter(|_| takes_effect).for_each(|(log, stored)| self.reveal(log, stored));
        Ok(takes_effect)
    }

    fn send(&mut self, log: usize, more: &str, is_answered: bool) -> io::Result<Stored> {
        let (client, offset, value) = (log / PARTITIONS, self.ends[log], self.numbers + 1);
        (self.ends[log], self.numbers, self.operations) = (offset + 1, value, self.operations + 1);
        line!(self, "send", r#""client":{client},"log":{log},"value":{value}{more}"#)?;
        match is_answered {
            true => line!(self, "ack", r#""value":{value},"offset":{offset}"#)?,
            false => line!(self, "unknown", r#""value":{value},"error":"timed out""#)?,
        }
        Ok((offset, value))
    }

    fn reveal(&mut self, log: usize, stored: Stored) {
        self.visible[log].push(stored);
        self.operations += 1;
    }

    fn watch(&mut self, log: usize, more: &str) -> io::Result<()> {
        if self.watched[log] > 0 && self.random.u8(..10) == 0 {
            self.watched[log] -= 1;
            line!(
                self,
                "seek",
                r#""client":{WATCHER},"log":{log},"offset":{}"#,
                self.visible[log][self.watched[log]].0
            )?;
        }
        let from = std::mem::replace(&mut self.watched[log], self.visible[log].len());
        self.operations += (self.watched[log] - from) as u64;
        self.read(WATCHER, log, from, more)
    }

    fn read(&mut self, client: usize, log: usize, from: usize, more: &str) -> io::Result<()> {
        for (offset, value) in &self.visible[log][from..] {
            line!(self, "read", r#""client":{client},"log":{log},"offset":{offset},"value":{value}{more}"#)?;
        }
        Ok(())
    }

    fn final_read(&mut self) -> io::Result<()> {
        line!(self, "final_reader", r#""client":{FINAL_READER}"#)?;
        for log in 0..LOGS {
            line!(self, "seek", r#""client":{FINAL_READER},"log":{log},"offset":0"#)?;
            self.read(FINAL_READER, log, 0, "")?;
            line!(self, "end", r#""log":{log}"#)?;
            if let Some((offset, _)) = self.visible[log][..self.processed[log]].last() {
                line!(self, "group_offset", r#""log":{log},"offset":{}"#, offset + 1)?;
            }
        }
        Ok(())
    }

    fn any_log(&mut self, topic: usize) -> usize {
        topic * PARTITIONS + self.random.usize(..PARTITIONS)
    }
}
