import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** One client's round-trip times. Not for sharing between threads. */
final class Latencies {
    private long[] nanos = new long[1 << 15];
    private int count;

    void add(long elapsedNanos) {
        if (count == nanos.length) {
            nanos = Arrays.copyOf(nanos, 2 * count);
        }
        nanos[count++] = elapsedNanos;
    }

    static long count(List<Latencies> clients) {
        return clients.stream().mapToLong(client -> client.count).sum();
    }

    static Map<String, Number> figures(List<Latencies> clients, double seconds) {
        return Map.of("count", count(clients), "seconds", seconds, "p99_ms", p99Millis(clients));
    }

    private static double p99Millis(List<Latencies> clients) {
        long[] sorted = clients.stream()
            .flatMapToLong(client -> Arrays.stream(client.nanos, 0, client.count))
            .sorted()
            .toArray();
        return sorted[(int) Math.ceil(0.99 * sorted.length) - 1] / 1e6;
    }
}
