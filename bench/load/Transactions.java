import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Producers that each commit two 200-byte records on two partitions, back to back. */
final class Transactions implements Workload {
    private static final int RECORD_BYTES = 200;
    private static final int RECORDS_EACH = 2;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Cluster cluster;
    private final String topic;
    private final long durationNanos;
    private final List<Client> clients;

    Transactions(Cluster cluster, String topic, int clientCount, double seconds) throws Exception {
        this.cluster = cluster;
        this.topic = topic;
        durationNanos = (long) (seconds * 1e9);
        cluster.createTopic(topic);
        clients = inParallel(clientCount, number -> new Client(cluster, topic, number));
    }

    private static <T> List<T> inParallel(int threads, IntFunction<T> work) {
        var running = IntStream.range(0, threads)
            .mapToObj(number -> CompletableFuture.supplyAsync(
                () -> work.apply(number), task -> new Thread(task).start()))
            .toList();
        return running.stream().map(CompletableFuture::join).toList();
    }

    @Override
    public Map<String, Number> run() {
        long started = System.nanoTime();
        List<Latencies> latencies = inParallel(
            clients.size(), number -> clients.get(number).commitUntil(started + durationNanos));
        return Latencies.figures(latencies, Workload.secondsSince(started));
    }

    /** A read_committed consumer must find each client's transactions whole, once, in order. */
    @Override
    public void checkAndClose() {
        clients.forEach(client -> client.producer.close());
        long[][] read = new long[clients.size()][Cluster.PARTITIONS];
        try (var consumer = cluster.consumer(Map.of("isolation.level", "read_committed"))) {
            var partitions = Cluster.partitions(topic);
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            long unread = RECORDS_EACH * clients.stream().mapToLong(each -> each.committed).sum();
            while (unread > 0) {
                var records = consumer.poll(PATIENCE);
                if (records.isEmpty()) {
                    throw new IllegalStateException(unread + " committed records are missing");
                }
                for (var record : records) {
                    ByteBuffer value = record.value();
                    long expected = read[value.getInt()][record.partition()]++;
                    Workload.expect("transaction number", expected, value.getLong());
                    unread--;
                }
            }
        }
        for (Client client : clients) {
            for (var record : client.records) {
                long found = read[client.number][record.partition()];
                Workload.expect("records of one client on a partition", client.committed, found);
            }
        }
    }

    private static final class Client {
        private final int number;
        private final KafkaProducer<byte[], byte[]> producer;
        // send() copies the value before it returns, so the same records serve every transaction.
        private final ByteBuffer value = ByteBuffer.wrap(Cluster.payload(RECORD_BYTES));
        private final List<ProducerRecord<byte[], byte[]>> records;
        private long committed;

        Client(Cluster cluster, String topic, int number) {
            this.number = number;
            value.putInt(0, number);
            records = IntStream.range(number, number + RECORDS_EACH)
                .mapToObj(at -> new ProducerRecord<byte[], byte[]>(
                    topic, at % Cluster.PARTITIONS, null, value.array()))
                .toList();
            producer = cluster.producer(topic, Map.of("transactional.id", topic + "-" + number));
            producer.initTransactions();
            // An opening transaction, so that finding the coordinator is not timed.
            commitOne();
        }

        Latencies commitUntil(long deadline) {
            Latencies latencies = new Latencies();
            long now = System.nanoTime();
            do {
                long began = now;
                commitOne();
                now = System.nanoTime();
                latencies.add(now - began);
            } while (now - deadline < 0);
            return latencies;
        }

        private void commitOne() {
            value.putLong(Integer.BYTES, committed);
            producer.beginTransaction();
            records.forEach(producer::send);
            // Otherwise the client's sender can, rarely, let the commit overtake the records.
            producer.flush();
            producer.commitTransaction();
            committed++;
        }
    }
}
