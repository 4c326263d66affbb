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
record Cluster(String bootstrap) {
    static final int PARTITIONS = 16;

    static List<TopicPartition> partitions(String topic) {
        return IntStream.range(0, PARTITIONS).mapToObj(n -> new TopicPartition(topic, n)).toList();
    }

    /** Incompressible, so that no layer under the broker can shrink it. */
    static byte[] payload(int bytes) {
        byte[] payload = new byte[bytes];
        new Random(bytes).nextBytes(payload);
        return payload;
    }

    /** Returns once every partition has a leader that answers. */
    void createTopic(String topic) throws Exception {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", bootstrap))) {
            admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) 1))).all().get();
        }
        Workload.expect("records in a new topic", 0, storedRecords(topic));
    }

    long storedRecords(String topic) {
        try (var consumer = consumer(Map.of())) {
            return consumer.endOffsets(partitions(topic)).values().stream().mapToLong(n -> n).sum();
        }
    }

    KafkaProducer<byte[], byte[]> producer(String topic, Map<String, Object> tuning) {
        Map<String, Object> settings = new HashMap<>(tuning);
        settings.put("bootstrap.servers", bootstrap);
        settings.put("enable.idempotence", true);
        settings.put("acks", "all");
        var serializer = new ByteArraySerializer();
        var producer = new KafkaProducer<>(settings, serializer, serializer);
        producer.partitionsFor(topic);
        return producer;
    }

    /** Hands out views of the fetched bytes rather than copies. */
    KafkaConsumer<ByteBuffer, ByteBuffer> consumer(Map<String, Object> tuning) {
        Map<String, Object> settings = new HashMap<>(tuning);
        settings.put("bootstrap.servers", bootstrap);
        settings.put("allow.auto.create.topics", false);
        settings.put("auto.offset.reset", "none");
        var deserializer = new ByteBufferDeserializer();
        return new KafkaConsumer<>(settings, deserializer, deserializer);
    }
}
