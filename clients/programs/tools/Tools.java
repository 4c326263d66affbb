import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.apache.kafka.common.utils.internals.Exit;

/**
 * Runs Kafka's tools one after another, since starting a JVM costs more than most of them do.
 * A line in is a tool's stdin, class and arguments. A line out is its status, stdout and stderr.
 * Words are separated by spaces, and all but the status are in base64.
 */
public final class Tools {
    private static final ByteArrayOutputStream OUT = new ByteArrayOutputStream();
    private static final ByteArrayOutputStream ERR = new ByteArrayOutputStream();

    private final List<Runnable> hooks = new ArrayList<>();
    private Integer status;

    private Tools() {
    }

    public static void main(String[] unused) throws Exception {
        var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        PrintStream replies = System.out;
        for (String line = requests.readLine(); line != null; line = requests.readLine()) {
            String[] words =
                Arrays.stream(line.split(" ", -1)).map(Tools::decode).toArray(String[]::new);
            System.setIn(new ByteArrayInputStream(words[0].getBytes(StandardCharsets.UTF_8)));
            System.setOut(new PrintStream(OUT, true, StandardCharsets.UTF_8));
            System.setErr(new PrintStream(ERR, true, StandardCharsets.UTF_8));
            int status = new Tools().run(words[1], Arrays.copyOfRange(words, 2, words.length));
            replies.println(status + " " + take(OUT) + " " + take(ERR));
        }
    }

    private int run(String tool, String[] arguments) throws ReflectiveOperationException {
        Exit.setExitProcedure(this::exit);
        Exit.setHaltProcedure(this::exit);
        Exit.setShutdownHookAdder((name, hook) -> hooks.add(hook));
        try {
            Class.forName(tool).getMethod("main", String[].class).invoke(null, (Object) arguments);
        } catch (InvocationTargetException thrown) {
            if (status == null) {
                thrown.getCause().printStackTrace();
                status = 1;
            }
        }
        hooks.forEach(Runnable::run);
        return status == null ? 0 : status;
    }

    /** Only the first counts, as a tool may catch what this throws and exit again. */
    private void exit(int code, String message) {
        if (status == null) {
            status = code;
        }
        throw new Error("the tool exited");
    }

    private static String decode(String word) {
        return new String(Base64.getDecoder().decode(word), StandardCharsets.UTF_8);
    }

    private static String take(ByteArrayOutputStream printed) {
        String word = Base64.getEncoder().encodeToString(printed.toByteArray());
        printed.reset();
        return word;
    }
}
