// The processor (clients/README.md) on kafkajs.
import { createInterface } from "node:readline";
import kafkajs from "kafkajs";

const HEARTBEAT_MS = 300;

const [bootstrap, topic, transactionalId, timeout] = process.argv.slice(2);
const kafka = new kafkajs.Kafka({
  brokers: bootstrap.split(","),
  connectionTimeout: 10_000,
  logLevel: kafkajs.logLevel.NOTHING,
});
const producer = kafka.producer({
  transactionalId,
  transactionTimeout: Number(timeout),
  idempotent: true,
  maxInFlightRequests: 1,
  createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
});
const consumer = kafka.consumer({
  groupId: topic,
  sessionTimeout: 3000,
  heartbeatInterval: HEARTBEAT_MS,
  maxWaitTimeInMs: 100,
});
const orders = createInterface({ input: process.stdin })[Symbol.asyncIterator]();

// Returns whether the transaction committed.
async function obey(partition, { offset, value }) {
  console.log(`record ${value}`);
  const transaction = await producer.transaction();
  const topics = [{ topic, partitions: [{ partition, offset: String(Number(offset) + 1) }] }];
  const actions = {
    send: (target, to, ...words) =>
      transaction.send({
        topic: target,
        messages: [{ partition: Number(to), value: words.join(" ") }],
      }),
    stage: () => transaction.sendOffsets({ consumerGroupId: topic, topics }),
    commit: () => transaction.commit(),
    abort: () => transaction.abort(),
  };
  for (;;) {
    const [order, ...words] = (await orders.next()).value.split(" ");
    await actions[order](...words);
    console.log("done");
    if (order === "commit" || order === "abort") {
      return order === "commit";
    }
  }
}

async function eachMessage({ partition, message, heartbeat }) {
  // kafkajs beats only between messages. It hears of a rebalance again at its own next beat.
  const beating = setInterval(() => heartbeat().catch(() => {}), HEARTBEAT_MS);
  try {
    for (let committed = false; !committed; ) {
      committed = await obey(partition, message);
    }
  } catch (error) {
    // The consumer would swallow it and offer the message again.
    console.error(error);
    process.exit(1);
  }
  clearInterval(beating);
}

await producer.connect();
console.log("ready");
await consumer.connect();
await consumer.subscribe({ topics: [topic], fromBeginning: true });
await consumer.run({ autoCommit: false, eachMessage });
