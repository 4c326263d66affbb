import java.util.Map;

/** One measured job. Its constructor creates topics and connects, off the clock. */
interface Workload {
    /** The timed part. Returns at least {@code count} and {@code seconds}. */
    Map<String, Number> run() throws Exception;

    /** Fails unless the broker holds exactly what it acknowledged. */
    void checkAndClose() throws Exception;

    static double secondsSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e9;
    }

    static void expect(String what, long expected, long found) {
        if (found != expected) {
            throw new IllegalStateException(what + ": expected " + expected + ", found " + found);
        }
    }
}
