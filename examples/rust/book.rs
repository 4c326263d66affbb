//! Books each transfer as a debit and a credit, in a transaction: `book BOOTSTRAP INSTANCE`.
//!
//! Any error ends it. Its next start aborts what was open, and reads on from the last commit.

use std::{env, error::Error, time::Duration};

use rdkafka::{
    ClientConfig, Message, Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::KafkaError,
    producer::{BaseRecord, DefaultProducerContext, Producer, ThreadedProducer},
};

const PATIENCE: Duration = Duration::from_secs(60);

fn main() -> Result<(), Box<dyn Error>> {
    let [_, bootstrap, instance] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("expected BOOTSTRAP INSTANCE".into());
    };
    let producer: ThreadedProducer<DefaultProducerContext> = ClientConfig::new()
        .set("bootstrap.servers", bootstrap)
        .set("transactional.id", instance)
        .set("partitioner", "murmur2_random")
        // Or `send_offsets_to_transaction` can hang after every broker was down at once.
        .set("metadata.recovery.strategy", "none")
        .create()?;
    let consumer: BaseConsumer = ClientConfig::new()
        .set("bootstrap.servers", bootstrap)
        .set("group.id", "bookkeepers")
        // A restart takes its partitions back without waiting for the old session to end.
        .set("group.instance.id", instance)
        .set("isolation.level", "read_committed")
        .set("enable.auto.commit", "false")
        .set("auto.offset.reset", "earliest")
        .create()?;
    producer.init_transactions(PATIENCE)?;
    consumer.subscribe(&["transfers"])?;

    for transfer in &consumer {
        let transfer = match transfer {
            // Such as a lost connection, which the client makes again by itself.
            Err(KafkaError::MessageConsumption(warning)) => {
                eprintln!("{warning}");
                continue;
            }
            transfer => transfer?,
        };
        let membership = consumer.group_metadata().ok_or("the consumer has no group")?;
        let payer = str::from_utf8(transfer.key().unwrap_or_default())?;
        let value = str::from_utf8(transfer.payload().unwrap_or_default())?;
        let (payee, cents) = value.split_once(' ').ok_or("expected TO CENTS")?;

        producer.begin_transaction()?;
        for (account, change) in [(payer, format!("-{cents}")), (payee, format!("+{cents}"))] {
            producer.send(BaseRecord::to("entries").key(account).payload(&change)).map_err(|(error, _)| error)?;
        }
        let mut next = TopicPartitionList::new();
        next.add_partition_offset(transfer.topic(), transfer.partition(), Offset::Offset(transfer.offset() + 1))?;
        // With its membership, so that the group refuses this if another has taken over.
        producer.send_offsets_to_transaction(&next, &membership, PATIENCE)?;
        producer.commit_transaction(PATIENCE)?;
        println!("booked 1");
    }
    Ok(())
}
