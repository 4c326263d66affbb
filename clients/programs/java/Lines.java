import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.StringJoiner;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Records as lines of text. */
final class Lines {
    private static final String NULL = "\\N";

    private Lines() { }

    static ProducerRecord<String, String> parse(String topic, String line, boolean byKey) {
        String[] fields = line.split("\t", -1);
        var record = new ProducerRecord<>(
            topic, byKey ? null : Integer.valueOf(fields[0]), Long.valueOf(fields[1]),
            nullable(fields[2]), nullable(fields[3]));
        for (int at = 4; at < fields.length; at += 2) {
            record.headers().add(fields[at], fields[at + 1].getBytes(StandardCharsets.UTF_8));
        }
        return record;
    }

    static String format(ConsumerRecord<String, String> record) {
        var line = new StringJoiner("\t")
            .add(String.valueOf(record.offset()))
            .add(String.valueOf(record.partition()))
            .add(String.valueOf(record.timestamp()))
            .add(Objects.toString(record.key(), NULL))
            .add(Objects.toString(record.value(), NULL));
        for (var header : record.headers()) {
            line.add(header.key()).add(new String(header.value(), StandardCharsets.UTF_8));
        }
        return line.toString();
    }

    private static String nullable(String field) {
        return field.equals(NULL) ? null : field;
    }
}
