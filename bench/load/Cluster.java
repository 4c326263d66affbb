import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;

/** Makes the stock clients, the same way for every broker. */
record Cluster(String bootstrap, short replicas) {
    static final int PARTITIONS = 16;
    private static final String CLIENT = "client.";

    static List<TopicPartition> partitions(String topic) {
        return partitions(topic, PARTITIONS);
    }

    private static List<TopicPartition> partitions(String topic, int count) {
        return IntStream.range(0, count).mapToObj(n -> new TopicPartition(topic, n)).toList();
    }

    /** Incompressible, so that no layer under the broker can shrink it. */
    static byte[] payload(int bytes) {
        byte[] payload = new byte[bytes];
        new Random(bytes).nextBytes(payload);
        return payload;
    }

    /** Nodes 1 and 2 lead it, and node 3 only follows. */
    static NewTopic lopsided(String topic) {
        Map<Integer, List<Integer>> replicas = new HashMap<>();
        for (int partition = 0; partition < PARTITIONS; partition++) {
            replicas.put(partition, partition % 2 == 0 ? List.of(1, 2, 3) : List.of(2, 1, 3));
        }
        return new NewTopic(topic, replicas);
    }

    /** Adds where to connect, and how: each system property named {@code client.SETTING}. */
    private Map<String, Object> settings(Map<String, Object> tuning) {
        Map<String, Object> settings = new HashMap<>(tuning);
        settings.put("bootstrap.servers", bootstrap);
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith(CLIENT)) {
                settings.put(name.substring(CLIENT.length()), System.getProperty(name));
            }
        }
        return settings;
    }

    NewTopic balanced(String topic) {
        return new NewTopic(topic, PARTITIONS, replicas);
    }

    void createTopic(String topic) throws Exception {
        createTopic(balanced(topic));
    }

    /** Returns once every partition has a leader that answers. */
    void createTopic(NewTopic topic) throws Exception {
        int partitions;
        try (Admin admin = Admin.create(settings(Map.of()))) {
            partitions = admin.createTopics(List.of(topic)).numPartitions(topic.name()).get();
        }
        Workload.expect("records in a new topic", 0, storedRecords(topic.name(), partitions));
    }

    long storedRecords(String topic) {
        return storedRecords(topic, PARTITIONS);
    }

    long storedRecords(String topic, int partitions) {
        try (var consumer = consumer(Map.of())) {
            var ends = consumer.endOffsets(partitions(topic, partitions));
            return ends.values().stream().mapToLong(n -> n).sum();
        }
    }

    KafkaProducer<byte[], byte[]> producer(String topic, Map<String, Object> tuning) {
        Map<String, Object> settings = settings(tuning);
        settings.put("enable.idempotence", true);
        settings.put("acks", "all");
        var serializer = new ByteArraySerializer();
        var producer = new KafkaProducer<>(settings, serializer, serializer);
        producer.partitionsFor(topic);
        return producer;
    }

    /** Hands out views of the fetched bytes rather than copies. */
    KafkaConsumer<ByteBuffer, ByteBuffer> consumer(Map<String, Object> tuning) {
        Map<String, Object> settings = settings(tuning);
        settings.put("allow.auto.create.topics", false);
        settings.put("auto.offset.reset", "none");
        var deserializer = new ByteBufferDeserializer();
        return new KafkaConsumer<>(settings, deserializer, deserializer);
    }
}
