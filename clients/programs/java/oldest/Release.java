import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/** The calls that differ between releases, as 0.11 has them. */
final class Release {
    private Release() { }

    static ConsumerRecords<String, String> poll(Consumer<String, String> consumer) {
        return consumer.poll(1000);
    }

    static void deleteRecords(AdminClient admin, TopicPartition from, long end) {
        throw new UnsupportedOperationException("the 0.11 client cannot delete records");
    }
}
