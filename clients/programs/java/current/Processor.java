import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The processor (clients/README.md) on the Java client. A first argument names the protocol. */
public final class Processor implements ConsumerRebalanceListener {
    private final BufferedReader orders =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    private final KafkaProducer<String, String> producer;
    private final KafkaConsumer<String, String> consumer;

    private Processor(String protocol, String bootstrap, String group, String id, String timeout) {
        Map<String, Object> common =
            Map.of("bootstrap.servers", bootstrap, "reconnect.backoff.max.ms", 200);
        var producing = new HashMap<>(common);
        producing.putAll(Map.of("transactional.id", id, "transaction.timeout.ms", timeout));
        producer = new KafkaProducer<>(producing, new StringSerializer(), new StringSerializer());
        var consuming = new HashMap<>(common);
        consuming.putAll(Map.of(
            "group.id", group,
            "group.protocol", protocol,
            "isolation.level", "read_committed",
            "enable.auto.commit", false,
            "auto.offset.reset", "earliest",
            "fetch.max.wait.ms", 100,
            "max.poll.records", 1));
        if (protocol.equals("classic")) {
            consuming.putAll(Map.of("session.timeout.ms", 3000, "heartbeat.interval.ms", 300));
        }
        var deserializer = new StringDeserializer();
        consumer = new KafkaConsumer<>(consuming, deserializer, deserializer);
    }

    public static void main(String[] words) throws Exception {
        String topic = words[2];
        new Processor(words[0], words[1], topic, words[3], words[4]).run(topic);
    }

    private void run(String topic) throws Exception {
        producer.initTransactions();
        System.out.println("ready");
        consumer.subscribe(List.of(topic), this);
        while (true) {
            for (var record : Release.poll(consumer)) {
                handle(record);
            }
        }
    }

    private void handle(ConsumerRecord<String, String> record) throws Exception {
        var source = new TopicPartition(record.topic(), record.partition());
        var membership = consumer.groupMetadata();
        System.out.println("record " + record.value());
        producer.beginTransaction();
        String[] order;
        do {
            order = orders.readLine().split(" ", 4);
            switch (order[0]) {
                case "send" -> producer.send(new ProducerRecord<>(
                    order[1], Integer.valueOf(order[2]), null, order[3])).get();
                case "stage" -> producer.sendOffsetsToTransaction(
                    Map.of(source, new OffsetAndMetadata(record.offset() + 1)), membership);
                case "commit" -> producer.commitTransaction();
                case "abort" -> {
                    producer.abortTransaction();
                    consumer.seek(source, record.offset());
                }
                default -> throw new IllegalArgumentException("no order is named " + order[0]);
            }
            System.out.println("done");
        } while (!List.of("commit", "abort").contains(order[0]));
    }

    /** Having a listener makes a revocation wait for the next poll, between transactions. */
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) { }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) { }
}
