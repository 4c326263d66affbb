import java.io.BufferedReader;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** One producer writes to every partition in turn, without waiting, until the next order comes. */
final class Trickle implements Workload {
    private static final int RECORD_BYTES = 200;
    private static final int PAUSE_MILLIS = 10;
    private static final int OPENING_ROUNDS = 100;

    private final Cluster cluster;
    private final String topic;
    private final BufferedReader orders;
    private final KafkaProducer<byte[], byte[]> producer;
    private final byte[] value = Cluster.payload(RECORD_BYTES);
    private long sent;
    // Written by the producer's thread, and read only after flush() has waited for it.
    private long longestNanos;
    private Exception failure;

    Trickle(Cluster cluster, String topic, BufferedReader orders) throws Exception {
        this.cluster = cluster;
        this.topic = topic;
        this.orders = orders;
        cluster.createTopic(topic);
        producer = cluster.producer(topic, Map.of());
        // So that connecting and loading classes do not pass for a stall.
        for (int round = 0; round < OPENING_ROUNDS; round++) {
            sendRound();
        }
        producer.flush();
        longestNanos = 0;
    }

    @Override
    public Map<String, Number> run() throws Exception {
        long started = System.nanoTime();
        long opening = sent;
        while (!orders.ready()) {
            sendRound();
        }
        producer.flush();
        if (failure != null) {
            throw failure;
        }
        double seconds = Workload.secondsSince(started);
        return Map.of("count", sent - opening, "seconds", seconds, "stall_ms", longestNanos / 1e6);
    }

    private void sendRound() throws InterruptedException {
        for (int partition = 0; partition < Cluster.PARTITIONS; partition++) {
            long sentAt = System.nanoTime();
            producer.send(new ProducerRecord<>(topic, partition, null, value), (stored, error) -> {
                longestNanos = Math.max(longestNanos, System.nanoTime() - sentAt);
                if (error != null) {
                    failure = error;
                }
            });
            sent++;
        }
        Thread.sleep(PAUSE_MILLIS);
    }

    @Override
    public void checkAndClose() {
        producer.close();
        Workload.expect("records stored", sent, cluster.storedRecords(topic));
    }
}
