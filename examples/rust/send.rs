//! An idempotent producer: `send BOOTSTRAP`, with lines of ID FROM TO CENTS on standard input.

use std::{env, error::Error, io, sync::OnceLock, time::Duration};

use rdkafka::{
    ClientConfig, ClientContext,
    error::KafkaError,
    message::{Header, OwnedHeaders},
    producer::{BaseProducer, BaseRecord, DeliveryResult, Producer, ProducerContext},
    util::Timeout,
};

/// `flush` succeeds even when records have failed, so the first failure is kept here.
#[derive(Default)]
struct Receipts {
    failure: OnceLock<KafkaError>,
}

impl ClientContext for Receipts {}

impl ProducerContext for Receipts {
    type DeliveryOpaque = ();

    fn delivery(&self, result: &DeliveryResult<'_>, (): ()) {
        if let Err((error, _)) = result {
            self.failure.get_or_init(|| error.clone());
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let bootstrap = env::args().nth(1).ok_or("expected BOOTSTRAP")?;
    let producer: BaseProducer<Receipts> = ClientConfig::new()
        .set("bootstrap.servers", bootstrap)
        .set("enable.idempotence", "true")
        // Java's way to choose a partition, which the topic expects by default.
        .set("partitioner", "murmur2_random")
        .create_with_context(Receipts::default())?;

    let input = io::read_to_string(io::stdin())?;
    for line in input.lines() {
        let [id, account, rest] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return Err("expected ID FROM TO CENTS".into());
        };
        // Idempotence covers the client's retries. This id covers running it all again.
        let headers = OwnedHeaders::new().insert(Header { key: "Idempotency-Key", value: Some(id) });
        let record = BaseRecord::to("transfers").key(account).payload(rest).headers(headers);
        producer.send(record).map_err(|(error, _)| error)?;
        producer.poll(Duration::ZERO);
    }
    producer.flush(Timeout::Never)?;
    if let Some(error) = producer.context().failure.get() {
        return Err(error.clone().into());
    }
    println!("acknowledged {}", input.lines().count());
    Ok(())
}
