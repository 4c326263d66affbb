import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Books each transfer as a debit and a credit, in a transaction: Book BOOTSTRAP INSTANCE.
 *
 * <p>Any error ends it. Its next start aborts what was open, and reads on from the last commit.
 */
public final class Book {
    private Book() { }

    public static void main(String[] arguments) {
        String bootstrap = arguments[0];
        String instance = arguments[1];
        Map<String, Object> writing =
            Map.of("bootstrap.servers", bootstrap, "transactional.id", instance);
        Map<String, Object> reading = Map.of(
            "bootstrap.servers", bootstrap,
            "group.id", "bookkeepers",
            // A restart takes its partitions back without waiting for the old session to end.
            "group.instance.id", instance,
            "isolation.level", "read_committed",
            "enable.auto.commit", false,
            "auto.offset.reset", "earliest");
        var toBytes = new StringSerializer();
        var toText = new StringDeserializer();
        try (var producer = new KafkaProducer<>(writing, toBytes, toBytes);
                var consumer = new KafkaConsumer<>(reading, toText, toText)) {
            producer.initTransactions();
            consumer.subscribe(List.of("transfers"));
            while (true) {
                var transfers = consumer.poll(Duration.ofSeconds(1));
                if (transfers.isEmpty()) {
                    continue;
                }
                producer.beginTransaction();
                for (var transfer : transfers) {
                    String[] fields = transfer.value().split(" ");
                    String cents = fields[1];
                    producer.send(new ProducerRecord<>("entries", transfer.key(), "-" + cents));
                    producer.send(new ProducerRecord<>("entries", fields[0], "+" + cents));
                }
                // With its membership, so that the group refuses this if another has taken over.
                var membership = consumer.groupMetadata();
                producer.sendOffsetsToTransaction(transfers.nextOffsets(), membership);
                producer.commitTransaction();
                System.out.println("booked " + transfers.count());
            }
        }
    }
}
