import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.serialization.StringSerializer;

/** An idempotent producer: Send BOOTSTRAP, with lines of ID FROM TO CENTS on standard input. */
public final class Send {
    private Send() { }

    public static void main(String[] arguments) throws Exception {
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", arguments[0],
            // The default. Stated, it makes a conflicting setting fail instead of turning it off.
            "enable.idempotence", true);
        var text = new StringSerializer();
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        try (var producer = new KafkaProducer<>(settings, text, text)) {
            var receipts = new ArrayList<Future<RecordMetadata>>();
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                String[] fields = line.split(" ", 3);
                var record = new ProducerRecord<>("transfers", fields[1], fields[2]);
                // Idempotence covers the client's retries. This id covers running it all again.
                record.headers().add("Idempotency-Key", fields[0].getBytes(StandardCharsets.UTF_8));
                receipts.add(producer.send(record));
            }
            for (var receipt : receipts) {
                receipt.get();
            }
            System.out.println("acknowledged " + receipts.size());
        }
    }
}
