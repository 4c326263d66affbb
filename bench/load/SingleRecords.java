import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** Producers that each send a 200-byte record, wait for its acknowledgement, and send the next. */
final class SingleRecords implements Workload {
    private static final int RECORD_BYTES = 200;

    private final Cluster cluster;
    private final String topic;
    private final long durationNanos;
    private final List<Client> clients = new ArrayList<>();
    private long acknowledged;

    SingleRecords(Cluster cluster, String topic, int clientCount, double seconds) throws Exception {
        this.cluster = cluster;
        this.topic = topic;
        durationNanos = (long) (seconds * 1e9);
        cluster.createTopic(topic);
        for (int number = 0; number < clientCount; number++) {
            clients.add(new Client(cluster, topic, number % Cluster.PARTITIONS));
        }
    }

    @Override
    public Map<String, Number> run() throws Exception {
        long started = System.nanoTime();
        for (Client client : clients) {
            client.sendUntil(started + durationNanos);
        }
        List<Latencies> latencies = clients.stream().map(client -> client.done.join()).toList();
        double seconds = Workload.secondsSince(started);
        acknowledged = Latencies.count(latencies);
        return Latencies.figures(latencies, seconds);
    }

    @Override
    public void checkAndClose() {
        clients.forEach(client -> client.producer.close());
        long openingRecords = clients.size();
        Workload.expect(
            "records stored", openingRecords + acknowledged, cluster.storedRecords(topic));
    }

    /** Sends from the callback: waking a second thread for each record would cost more CPU. */
    private static final class Client implements Callback {
        private final KafkaProducer<byte[], byte[]> producer;
        private final ProducerRecord<byte[], byte[]> record;
        private final Latencies latencies = new Latencies();
        private final CompletableFuture<Latencies> done = new CompletableFuture<>();
        private long deadline;
        private long sentAt;

        Client(Cluster cluster, String topic, int partition) throws Exception {
            producer = cluster.producer(topic, Map.of("linger.ms", 0));
            record = new ProducerRecord<>(topic, partition, null, Cluster.payload(RECORD_BYTES));
            // An opening record, so that the connection and the producer id are not timed.
            producer.send(record).get();
        }

        void sendUntil(long nanoTime) {
            deadline = nanoTime;
            sentAt = System.nanoTime();
            producer.send(record, this);
        }

        @Override
        public void onCompletion(RecordMetadata metadata, Exception error) {
            if (error != null) {
                done.completeExceptionally(error);
                return;
            }
            long now = System.nanoTime();
            latencies.add(now - sentAt);
            if (now - deadline < 0) {
                sentAt = now;
                producer.send(record, this);
            } else {
                done.complete(latencies);
            }
        }
    }
}
