import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The common command line (clients/README.md) on the Java client, old or new. */
public final class Main {
    private final Properties settings = new Properties();
    private final PrintWriter output = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
    private final String topic;

    private Main(String bootstrap, String topic) {
        settings.put("bootstrap.servers", bootstrap);
        this.topic = topic;
    }

    public static void main(String[] words) throws Exception {
        Main client = new Main(words[0], words[2]);
        switch (words[1]) {
            case "produce" -> client.produce(words[3], words[4].equals("idempotent"));
            case "consume" -> client.consume(
                Integer.parseInt(words[3]), Long.parseLong(words[4]), Integer.parseInt(words[5]));
            case "offsets" -> client.offsets(Long.parseLong(words[3]));
            case "create-topic" -> client.createTopic(Integer.parseInt(words[3]));
            case "delete-topic" -> client.deleteTopic();
            case "delete-records" -> client.deleteRecords(Long.parseLong(words[3]));
            default -> throw new IllegalArgumentException("no command is named " + words[1]);
        }
        client.output.flush();
    }

    private void produce(String codec, boolean idempotent) throws Exception {
        settings.put("key.serializer", StringSerializer.class.getName());
        settings.put("value.serializer", StringSerializer.class.getName());
        settings.put("enable.idempotence", String.valueOf(idempotent));
        settings.put("compression.type", codec);
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        List<Future<RecordMetadata>> sent = new ArrayList<>();
        try (var producer = new KafkaProducer<String, String>(settings)) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                sent.add(producer.send(Lines.parse(topic, line)));
            }
            for (var acknowledgement : sent) {
                output.println(acknowledgement.get().offset());
            }
        }
    }

    private void consume(int partition, long from, int count) {
        var source = new TopicPartition(topic, partition);
        settings.put("isolation.level", "read_committed");
        try (var consumer = consumer()) {
            consumer.assign(List.of(source));
            consumer.seek(source, from);
            int read = 0;
            while (read < count) {
                for (var record : Release.poll(consumer)) {
                    output.println(Lines.format(record));
                    read++;
                }
            }
        }
    }

    private void offsets(long timestamp) {
        var first = new TopicPartition(topic, 0);
        try (var consumer = consumer()) {
            output.println(consumer.beginningOffsets(List.of(first)).get(first));
            output.println(consumer.endOffsets(List.of(first)).get(first));
            output.println(consumer.offsetsForTimes(Map.of(first, timestamp)).get(first).offset());
        }
    }

    private void createTopic(int partitions) throws Exception {
        try (var admin = AdminClient.create(settings)) {
            admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1))).all().get();
        }
    }

    private void deleteTopic() throws Exception {
        try (var admin = AdminClient.create(settings)) {
            admin.deleteTopics(List.of(topic)).all().get();
        }
    }

    private void deleteRecords(long before) throws Exception {
        try (var admin = AdminClient.create(settings)) {
            Release.deleteRecords(admin, new TopicPartition(topic, 0), before);
        }
    }

    private KafkaConsumer<String, String> consumer() {
        settings.put("enable.auto.commit", "false");
        settings.put("auto.offset.reset", "none");
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }
}
