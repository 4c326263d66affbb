// The common command line (clients/README.md) on kafkajs.
import { randomUUID } from "node:crypto";
import { text } from "node:stream/consumers";
import kafkajs from "kafkajs";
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

async function produce(codec, mode, placement) {
  const messages = (await text(process.stdin)).split("\n").slice(0, -1).map(parse);
  if (placement === "by-key") {
    messages.forEach((message) => delete message.partition);
  }
  const settings = {
    idempotent: mode === "idempotent",
    createPartitioner: Partitioners.DefaultPartitioner,
  };
  await using(kafka.producer(settings), async (producer) => {
    const replies = await producer.send({ topic, messages, compression: CODECS[codec] });
    const next = new Map(replies.map((reply) => [reply.partition, Number(reply.baseOffset)]));
    // The replies do not say where its partitioner put each record.
    for (const { partition } of placement === "by-key" ? [] : messages) {
      console.log(String(next.get(partition)));
      next.set(partition, next.get(partition) + 1);
    }
  });
}

async function consume(partitionList, offset, count, isolation) {
  const partitions = partitionList.split(",").map(Number);
  const settings = {
    groupId: randomUUID(),
    readUncommitted: isolation === "read_uncommitted",
    maxWaitTimeInMs: 50,
  };
  await using(kafka.consumer(settings), async (consumer) => {
    await consumer.subscribe({ topic });
    await new Promise((resolve, reject) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
      // Its group gives it every partition.
      consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
        const others = payload.memberAssignment[topic].filter((one) => !partitions.includes(one));
        consumer.pause([{ topic, partitions: others }]);
        partitions.forEach((partition) => consumer.seek({ topic, partition, offset }));
      });
      let read = 0;
      const eachMessage = async ({ partition, message }) => {
        console.log(format(partition, message));
        read += 1;
        if (read === Number(count)) {
          resolve();
        }
      };
      consumer.run({ autoCommit: false, eachMessage }).catch(reject);
    });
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
