import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.admin.AdminClient;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/** The calls that differ between releases, as 4.4 has them. */
final class Release {
    private Release() { }

    static ConsumerRecords<String, String> poll(Consumer<String, String> consumer) {
        return consumer.poll(Duration.ofSeconds(1));
    }

    static void deleteRecords(AdminClient admin, TopicPartition from, long end) throws Exception {
        admin.deleteRecords(Map.of(from, RecordsToDelete.beforeOffset(end))).all().get();
    }
}
