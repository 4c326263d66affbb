import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Runs workloads named on stdin, all in one JVM so that a warm-up also warms the client.
 *
 * <p>Each takes three lines: {@code NAME TOPIC ARGUMENT...} sets it up, {@code run} is the timed
 * part, and {@code check} asks the broker what it stored. Each line is answered with a JSON
 * object, so the caller can meter the broker over the timed part alone.
 */
public final class Load {
    private Load() { }

    public static void main(String[] arguments) throws Exception {
        // A client's threads must not keep a failed run alive.
        Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            System.exit(1);
        });
        Cluster cluster = new Cluster(arguments[0], Short.parseShort(arguments[1]));
        var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            Workload workload = setUp(cluster, line.split(" "), input);
            System.gc();
            answer(Map.of());
            input.readLine();
            answer(workload.run());
            input.readLine();
            workload.checkAndClose();
            answer(Map.of());
        }
    }

    private static Workload setUp(Cluster cluster, String[] words, BufferedReader input)
            throws Exception {
        String topic = words[1];
        return switch (words[0]) {
            case "bulk" -> new BulkProduce(
                cluster, cluster.balanced(topic), Long.parseLong(words[2]));
            case "lopsided-bulk" -> new BulkProduce(
                cluster, Cluster.lopsided(topic), Long.parseLong(words[2]));
            case "read" -> new BulkRead(cluster, topic, Long.parseLong(words[2]));
            case "single" -> new SingleRecords(
                cluster, topic, Integer.parseInt(words[2]), Double.parseDouble(words[3]));
            case "transactions" -> new Transactions(
                cluster, topic, Integer.parseInt(words[2]), Double.parseDouble(words[3]));
            case "identified" -> new IdentifiedRecords(
                cluster, topic, Long.parseLong(words[2]), words[3], Double.parseDouble(words[4]),
                Long.parseLong(words[5]));
            case "trickle" -> new Trickle(cluster, topic, input);
            case "idle" -> new Idle(
                cluster, topic, Integer.parseInt(words[2]), Double.parseDouble(words[3]));
            default -> throw new IllegalArgumentException("no workload is named " + words[0]);
        };
    }

    private static void answer(Map<String, Number> figures) {
        System.out.println(figures.entrySet().stream()
            .map(figure -> "\"" + figure.getKey() + "\": " + figure.getValue())
            .collect(Collectors.joining(", ", "{", "}")));
    }
}
