// The common command line (clients/README.md) on kafkajs.
import { text } from "node:stream/consumers";
import kafkajs from "kafkajs";
import Batch from "kafkajs/src/consumer/batch.js";
import snappy from "kafkajs-snappy";
import { format, parse } from "./lines.js";

const { CompressionCodecs, CompressionTypes, Kafka, Partitioners, logLevel } = kafkajs;
CompressionCodecs[CompressionTypes.Snappy] = snappy;
const CODECS = {
  none: CompressionTypes.None,
  gzip: CompressionTypes.GZIP,
  snappy: CompressionTypes.Snappy,
};

const [bootstrap, command, topic, ...words] = process.argv.slice(2);
const kafka = new Kafka({
  brokers: bootstrap.split(","),
  connectionTimeout: 10_000,
  logLevel: logLevel.NOTHING,
});

async function using(client, work) {
  await client.connect();
  try {
    await work(client);
  } finally {
    await client.disconnect();
  }
}

async function produce(codec, mode) {
  const messages = (await text(process.stdin)).split("\n").slice(0, -1).map(parse);
  const settings = {
    idempotent: mode === "idempotent",
    createPartitioner: Partitioners.DefaultPartitioner,
  };
  await using(kafka.producer(settings), async (producer) => {
    const replies = await producer.send({ topic, messages, compression: CODECS[codec] });
    const next = new Map(replies.map((reply) => [reply.partition, Number(reply.baseOffset)]));
    for (const { partition } of messages) {
      console.log(String(next.get(partition)));
      next.set(partition, next.get(partition) + 1);
    }
  });
}

// Every kafkajs consumer joins a group, so this fetches through the layer beneath it.
async function consume(partitionWord, from, count) {
  const partition = Number(partitionWord);
  const createCluster = Object.getOwnPropertySymbols(kafka).find(
    (symbol) => symbol.description === "private:Kafka:createCluster",
  );
  await using(kafka[createCluster]({ metadataMaxAge: 60_000 }), async (cluster) => {
    await cluster.addTargetTopic(topic);
    const [nodeId] = Object.keys(cluster.findLeaderForPartitions(topic, [partition]));
    const leader = await cluster.findBroker({ nodeId });
    let next = Number(from);
    let read = 0;
    while (read < Number(count)) {
      const partitions = [{ partition, fetchOffset: String(next), maxBytes: 1 << 20 }];
      const { responses } = await leader.fetch({ topics: [{ topic, partitions }] });
      const batch = new Batch(topic, String(next), responses[0].partitions[0]);
      for (const message of batch.messages) {
        console.log(format(partition, message));
        read += 1;
      }
      if (batch.rawMessages.length > 0) {
        next = Number(batch.lastOffset()) + 1;
      }
    }
  });
}

const withAdmin = (work) => using(kafka.admin(), work);
const firstPartition = (answers) => answers.find(({ partition }) => partition === 0);

const commands = {
  produce,
  consume,
  offsets: (timestamp) =>
    withAdmin(async (admin) => {
      const { low, high } = firstPartition(await admin.fetchTopicOffsets(topic));
      const byTime = await admin.fetchTopicOffsetsByTimestamp(topic, Number(timestamp));
      console.log([low, high, firstPartition(byTime).offset].join("\n"));
    }),
  "create-topic": (partitions) =>
    withAdmin(async (admin) => {
      const topics = [{ topic, numPartitions: Number(partitions), replicationFactor: 1 }];
      if (!(await admin.createTopics({ topics }))) {
        throw new Error(`${topic} already exists`);
      }
    }),
  "delete-topic": () => withAdmin((admin) => admin.deleteTopics({ topics: [topic] })),
  "delete-records": (offset) =>
    withAdmin(async (admin) => {
      // deleteTopicRecords looks for leaders in metadata that it does not load itself.
      await admin.fetchTopicOffsets(topic);
      await admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset }] });
    }),
};

await commands[command](...words);
