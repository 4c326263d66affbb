//! A transactional producer, by the second version of the protocol.

use wire::messages::{
    end_txn::EndTxnRequest, find_coordinator::FindCoordinatorRequest, init_producer_id::InitProducerIdRequest,
};

use crate::{
    connection::Connection,
    failure::{Result, accepted, patiently},
    producer::{self, Producer, now_ms},
};

pub const LONG_TIMEOUT_MS: i32 = 600_000;

pub struct Transactor {
    id: String,
    producer: Producer,
}

impl Transactor {
    pub fn new(connection: &mut Connection, id: String, transaction_timeout_ms: i32) -> Result<Self> {
        // Kafka sets its coordinators up when one is first looked for.
        let finding = FindCoordinatorRequest { key: id.clone(), key_type: 1, ..Default::default() };
        patiently(|| accepted("a coordinator", connection.ask(&finding)?.error_code))?;
        let request =
            InitProducerIdRequest { transactional_id: Some(id.clone()), transaction_timeout_ms, ..Default::default() };
        Ok(Self { id, producer: patiently(|| Producer::granted(&connection.ask(&request)?))? })
    }

    /// Writes `number` as key and value. Once for each partition in a transaction, since the sequence is always 0.
    pub fn write(&self, connection: &mut Connection, topic: &str, partition: i32, number: u64) -> Result<()> {
        let number = number.to_be_bytes();
        let batch =
            self.producer.batch(0).transactional(true).push(now_ms(), Some(&number), Some(&number), &[]).finish();
        let mut request = producer::request(topic, [(partition, batch)]);
        request.transactional_id = Some(self.id.clone());
        producer::write(connection, &request).map(drop)
    }

    pub fn end(&mut self, connection: &mut Connection, committed: bool) -> Result<()> {
        let Producer { id: producer_id, epoch: producer_epoch } = self.producer;
        let request = EndTxnRequest { transactional_id: self.id.clone(), producer_id, producer_epoch, committed };
        self.producer = patiently(|| {
            let response = connection.ask(&request)?;
            accepted("a transaction's end", response.error_code)?;
            Ok(Producer { id: response.producer_id, epoch: response.producer_epoch })
        })?;
        Ok(())
    }
}
