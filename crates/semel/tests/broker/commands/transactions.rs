use bytes::Bytes;
use serde_json::json;
use wire::{Request, messages::init_producer_id::InitProducerIdRequest};

use super::*;

#[test]
fn an_abort_ends_the_whole_transaction_and_fences_its_producer() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (debits, credits, group) = (broker.partition(), broker.partition(), broker.new_group());
        let mut teller = broker.transactor(protocol);
        broker.write(&mut teller, &debits, &["debit"]);
        broker.write(&mut teller, &credits, &["credit"]);
        broker.stage(&teller, &group, &debits, 1).unwrap();
        let listed = broker.report("txn list --open");
        let open = row(&listed["transactions"], "id", &teller.name);
        assert_eq!((&open["state"], &open["producer_id"]), (&json!("Ongoing"), &json!(teller.producer.id)));
        broker.run(&format!("txn describe {}", teller.name)).says(0, &["Timeout 10m", &debits.topic, &credits.topic]);

        broker.run(&format!("txn abort {}", teller.name)).says(0, &["Aborted", "fenced its producer"]);
        assert_eq!(broker.try_end(&teller, Commit), Err(ErrorCode::PRODUCER_FENCED));
        assert_eq!(broker.recover(&teller), Err(ErrorCode::PRODUCER_FENCED));
        for partition in [&debits, &credits] {
            assert_eq!((broker.stable_offset(partition), broker.read(partition, Committed)), (2, Vec::new()));
        }
        assert_eq!(broker.settled_offset(&group, &debits), Ok(-1));
        assert!(!broker.run("txn list --open").says(0, &[]).text().contains(&teller.name));
        broker.run("txn list").says(0, &[&format!("\n{} Empty - ", teller.name)]);
    }
}

#[test]
fn with_nothing_open_an_abort_neither_creates_an_id_nor_fences_a_producer() {
    let broker = Broker::start();
    let (partition, mut idle, unknown) = (broker.partition(), broker.transactor(Protocol::First), unique_name());
    for action in ["abort", "describe"] {
        broker.run(&format!("txn {action} {unknown}")).says(1, &["there is no transactional id", "semel txn list"]);
    }
    broker.run(&format!("txn abort {}", idle.name)).says(1, &["it has no open transaction"]);
    broker.write(&mut idle, &partition, &["kept"]);
    broker.end(&mut idle, Commit);
}

#[test]
fn a_produce_whose_transaction_is_aborted_says_so() {
    let broker = Broker::start();
    let (partition, id) = (broker.partition(), unique_name());
    let mut producing = broker.begin(&format!("produce {} --transactional-id {id}", partition.topic));
    producing.feed("a\n");
    eventually("it is written", || broker.end_offset(&partition) == 1);
    broker.run(&format!("txn abort {id}")).says(0, &[]);
    producing.end().says(1, &["was aborted", "Nothing was committed"]);
}

/// Lets the producer commit just before an InitProducerId passes.
struct Overtaken(Client, Transactor);

impl admin::Transport for Overtaken {
    fn exchange(&mut self, _: Option<&admin::Endpoint>, request: Bytes) -> Result<Bytes, admin::Error> {
        if request.starts_with(&InitProducerIdRequest::KEY.to_be_bytes()) {
            self.0.try_end(&self.1, Commit).unwrap();
        }
        self.0.send_bytes(&[&(request.len() as u32).to_be_bytes(), &request[..]].concat());
        Ok(self.0.receive_frame().unwrap())
    }

    fn address(&self) -> String {
        self.0.address.clone()
    }
}

#[test]
fn an_abort_that_loses_to_the_commit_does_not_claim_success() {
    let broker = Broker::start();
    for protocol in Protocol::BOTH {
        let (partition, mut teller) = (broker.partition(), broker.transactor(protocol));
        broker.write(&mut teller, &partition, &["kept"]);
        let id = teller.name.clone();
        let outcome = admin::txn::abort(&mut admin::Client::over(Overtaken(broker.new_connection(), teller)), &id);
        assert!(outcome.as_ref().is_err_and(|error| error.to_string().contains("committed first")), "{outcome:?}");
        assert_eq!(broker.read(&partition, Committed), ["kept"]);
    }
}
