import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Many partitions hold a record each, and then no client is connected. */
final class Idle implements Workload {
    private final Cluster cluster;
    private final String topic;
    private final int partitions;
    private final double seconds;

    Idle(Cluster cluster, String topic, int partitions, double seconds) throws Exception {
        this.cluster = cluster;
        this.topic = topic;
        this.partitions = partitions;
        this.seconds = seconds;
        cluster.createTopic(new NewTopic(topic, partitions, cluster.replicas()));
        try (var producer = cluster.producer(topic, Map.of("batch.size", 1024))) {
            for (int partition = 0; partition < partitions; partition++) {
                producer.send(new ProducerRecord<>(topic, partition, null, Cluster.payload(1)));
            }
        }
    }

    @Override
    public Map<String, Number> run() throws Exception {
        long started = System.nanoTime();
        Thread.sleep((long) (1000 * seconds));
        return Map.of("count", partitions, "seconds", Workload.secondsSince(started));
    }

    @Override
    public void checkAndClose() {
        Workload.expect("records stored", partitions, cluster.storedRecords(topic, partitions));
    }
}
