import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;
import org.apache.kafka.streams.kstream.Produced;

/**
 * An ordinary Kafka Streams application: transfers in, running balances out.
 *
 * <p>Its arguments are a properties file, the topic of transfers and the topic of balances.
 */
public final class Balances {
    private Balances() { }

    public static void main(String[] words) throws Exception {
        var settings = new Properties();
        try (Reader file = Files.newBufferedReader(Path.of(words[0]))) {
            settings.load(file);
        }
        var topology = new StreamsBuilder();
        topology.stream(words[1], Consumed.with(Serdes.String(), Serdes.String()))
            .flatMap((key, transfer) -> postings(transfer))
            .groupByKey(Grouped.with("by-account", Serdes.String(), Serdes.Long()))
            .reduce(Long::sum, Materialized.as("balances"))
            .toStream()
            .mapValues((account, balance) -> account + " " + balance)
            .to(words[2], Produced.with(Serdes.String(), Serdes.String()));
        new KafkaStreams(topology.build(), settings).start();
    }

    /** A transfer is its number, the payer, the payee and the amount. */
    private static List<KeyValue<String, Long>> postings(String transfer) {
        String[] fields = transfer.split(" ");
        long amount = Long.parseLong(fields[3]);
        return List.of(KeyValue.pair(fields[1], -amount), KeyValue.pair(fields[2], amount));
    }
}
