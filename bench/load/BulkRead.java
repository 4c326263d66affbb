import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;

/** One consumer reads what {@link BulkProduce} wrote: every record once, in order. */
final class BulkRead implements Workload {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final long count;
    private final KafkaConsumer<ByteBuffer, ByteBuffer> consumer;
    private final long[] latestByPartition = new long[Cluster.PARTITIONS];
    private final BitSet seen;
    private long read;

    BulkRead(Cluster cluster, String topic, long count) {
        this.count = count;
        seen = new BitSet(Math.toIntExact(count));
        Arrays.fill(latestByPartition, -1);
        consumer = cluster.consumer(Map.of());
        var partitions = Cluster.partitions(topic);
        consumer.assign(partitions);
        consumer.beginningOffsets(partitions).forEach(consumer::seek);
    }

    @Override
    public Map<String, Number> run() {
        long started = System.nanoTime();
        while (read < count) {
            var records = consumer.poll(PATIENCE);
            if (records.isEmpty()) {
                throw new IllegalStateException("stalled after " + read + " of " + count);
            }
            records.forEach(this::tally);
        }
        return Map.of("count", read, "seconds", Workload.secondsSince(started));
    }

    private void tally(ConsumerRecord<ByteBuffer, ByteBuffer> record) {
        ByteBuffer value = record.value();
        Workload.expect("bytes in a record", BulkProduce.RECORD_BYTES, value.remaining());
        long number = value.getLong();
        if (number <= latestByPartition[record.partition()]) {
            throw new IllegalStateException("record " + number + " is repeated or out of order");
        }
        latestByPartition[record.partition()] = number;
        seen.set(Math.toIntExact(number));
        read++;
    }

    @Override
    public void checkAndClose() {
        consumer.close();
        Workload.expect("records read", count, read);
        Workload.expect("first record not read", count, seen.nextClearBit(0));
    }
}
