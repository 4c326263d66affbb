import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The common command line (clients/README.md) on the Java client, old or new. */
public final class Main {
    private final Properties settings = new Properties();
    private final BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    private final PrintWriter output = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
    private final String topic;

    private Main(String bootstrap, String topic) {
        settings.put("bootstrap.servers", bootstrap);
        this.topic = topic;
    }

    public static void main(String[] words) throws Exception {
        Main client = new Main(words[0], words[2]);
        switch (words[1]) {
            case "produce" -> client.produce(
                words[3], words[4].equals("idempotent"), words[words.length - 1].equals("by-key"));
            case "transact" -> client.transact(words[3]);
            case "consume" -> client.consume(
                words[3], Long.parseLong(words[4]), Integer.parseInt(words[5]), words[6]);
            case "offsets" -> client.offsets(Long.parseLong(words[3]));
            case "create-topic" -> client.createTopic(Integer.parseInt(words[3]));
            case "delete-topic" -> client.deleteTopic();
            case "delete-records" -> client.deleteRecords(Long.parseLong(words[3]));
            default -> throw new IllegalArgumentException("no command is named " + words[1]);
        }
        client.output.flush();
    }

    private void produce(String codec, boolean idempotent, boolean byKey) throws Exception {
        settings.put("enable.idempotence", String.valueOf(idempotent));
        settings.put("compression.type", codec);
        List<Future<RecordMetadata>> sent = new ArrayList<>();
        try (var producer = producer()) {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                sent.add(producer.send(Lines.parse(topic, line, byKey)));
            }
            for (var acknowledgement : sent) {
                output.println(acknowledgement.get().offset());
            }
        }
    }

    private void transact(String id) {
        settings.put("transactional.id", id);
        List<String> lines = input.lines().toList();
        try (var producer = producer()) {
            producer.initTransactions();
            while (true) {
                producer.beginTransaction();
                try {
                    lines.forEach(line -> producer.send(Lines.parse(topic, line, false)));
                    producer.commitTransaction();
                    output.println("committed");
                    return;
                } catch (KafkaException error) {
                    // After a fatal error this throws too.
                    producer.abortTransaction();
                    output.println("aborted");
                }
            }
        }
    }

    private void consume(String partitions, long from, int count, String isolation) {
        var sources = Stream.of(partitions.split(","))
            .map(partition -> new TopicPartition(topic, Integer.parseInt(partition)))
            .toList();
        settings.put("isolation.level", isolation);
        settings.put("fetch.max.wait.ms", "50");
        try (var consumer = consumer()) {
            consumer.assign(sources);
            sources.forEach(source -> consumer.seek(source, from));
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

    private KafkaProducer<String, String> producer() {
        return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
    }

    private KafkaConsumer<String, String> consumer() {
        settings.put("enable.auto.commit", "false");
        settings.put("auto.offset.reset", "none");
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }
}
