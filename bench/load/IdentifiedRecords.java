import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** One producer writes 200-byte records, each with a key and a message id of its own. */
final class IdentifiedRecords implements Workload, Callback {
    private static final int RECORD_BYTES = 200;
    private static final int KEY_BYTES = 16;
    /** As long as a UUID in text. */
    private static final int ID_BYTES = 36;
    private static final int BATCH_BYTES = 128 * 1024;
    private static final int PACED_RECORDS = 1000;
    /** Retention frees the records, and their ids have to outlive them. */
    private static final String KEPT_BYTES = String.valueOf(32 << 20);

    private final Cluster cluster;
    private final String topic;
    private final long count;
    private final long tenth;
    private final double perSecond;
    private final long resends;
    private final KafkaProducer<byte[], byte[]> producer;
    // send() copies these before it returns, so one record serves every call.
    private final ByteBuffer key = ByteBuffer.wrap(Cluster.payload(KEY_BYTES));
    private final ByteBuffer id = ByteBuffer.wrap(Cluster.payload(ID_BYTES));
    private final ProducerRecord<byte[], byte[]> record;
    // Written by the producer's thread, and read only after flush() has waited for it.
    private long acknowledged;
    private long firstTenthEnded;
    private long lastTenthBegan;
    private Exception failure;

    /** The check sends {@code resends} of them again, evenly spread from the first on. */
    IdentifiedRecords(
            Cluster cluster, String topic, long count, String windowMs, double perSecond,
            long resends) throws Exception {
        this.cluster = cluster;
        this.topic = topic;
        this.count = count;
        this.perSecond = perSecond;
        this.resends = resends;
        tenth = count / 10;
        cluster.createTopic(cluster.balanced(topic).configs(Map.of(
            "dedup.window.ms", windowMs,
            "segment.bytes", KEPT_BYTES,
            "retention.bytes", KEPT_BYTES)));
        producer = cluster.producer(topic, Map.of("batch.size", BATCH_BYTES));
        record = new ProducerRecord<>(topic, key.array(), Cluster.payload(RECORD_BYTES));
        record.headers().add("Idempotency-Key", id.array());
    }

    @Override
    public Map<String, Number> run() throws Exception {
        long started = System.nanoTime();
        for (long number = 0; number < count; number++) {
            if (number % PACED_RECORDS == 0) {
                long due = started + (long) (1e9 * number / perSecond);
                LockSupport.parkNanos(due - System.nanoTime());
            }
            send(number);
        }
        flush();
        return Map.of(
            "count", acknowledged,
            "seconds", Workload.secondsSince(started),
            "first_per_s", 1e9 * tenth / (firstTenthEnded - started),
            "last_per_s", tenth / Workload.secondsSince(lastTenthBegan));
    }

    private void send(long number) {
        key.putLong(0, number);
        id.putLong(0, number);
        producer.send(record, this);
    }

    private void flush() throws Exception {
        producer.flush();
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public void onCompletion(RecordMetadata metadata, Exception error) {
        if (error != null) {
            failure = error;
        } else if (++acknowledged == tenth) {
            firstTenthEnded = System.nanoTime();
        } else if (acknowledged == count - tenth) {
            lastTenthBegan = System.nanoTime();
        }
    }

    @Override
    public void checkAndClose() throws Exception {
        for (long number = 0; number < resends; number++) {
            send(number * (count / resends));
        }
        flush();
        producer.close();
        Workload.expect("records acknowledged", count + resends, acknowledged);
        Workload.expect("offsets taken", count + resends, cluster.storedRecords(topic));
    }
}
