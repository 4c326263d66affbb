import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** One producer writes numbered 1 KiB records as fast as the broker acknowledges them. */
final class BulkProduce implements Workload {
    static final int RECORD_BYTES = 1024;
    private static final int BATCH_BYTES = 128 * 1024;

    private final Cluster cluster;
    private final String topic;
    private final long count;
    private final KafkaProducer<byte[], byte[]> producer;
    // Written by the producer's thread, and read only after flush() has waited for it.
    private long acknowledged;
    private Exception failure;

    BulkProduce(Cluster cluster, NewTopic created, long count) throws Exception {
        this.cluster = cluster;
        topic = created.name();
        this.count = count;
        cluster.createTopic(created);
        producer = cluster.producer(topic, Map.of("batch.size", BATCH_BYTES));
    }

    @Override
    public Map<String, Number> run() throws Exception {
        // send() copies the value before it returns, so one record serves every call.
        ByteBuffer value = ByteBuffer.wrap(Cluster.payload(RECORD_BYTES));
        var record = new ProducerRecord<byte[], byte[]>(topic, value.array());
        Callback tally = (metadata, error) -> {
            if (error == null) {
                acknowledged++;
            } else {
                failure = error;
            }
        };
        long started = System.nanoTime();
        for (long number = 0; number < count; number++) {
            value.putLong(0, number);
            producer.send(record, tally);
        }
        producer.flush();
        double seconds = Workload.secondsSince(started);
        if (failure != null) {
            throw failure;
        }
        return Map.of("count", acknowledged, "seconds", seconds);
    }

    @Override
    public void checkAndClose() {
        producer.close();
        Workload.expect("records acknowledged", count, acknowledged);
        Workload.expect("records stored", count, cluster.storedRecords(topic));
    }
}
