import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.solr.client.solrj.request.CollectionAdminRequest;
import org.apache.solr.cloud.MiniSolrCloudCluster;
import org.apache.solr.embedded.JettyConfig;
import org.apache.solr.embedded.JettySolrRunner;
import org.apache.solr.security.Sha256AuthenticationProvider;

/**
 * Real Solr on loopback, with the collection "events" that the folder conf describes.
 *
 * <p>"DIR cloud" runs ZooKeeper and two nodes with a shard each, and prints ZooKeeper's address and
 * the first node's URL. "DIR core PORT" runs one server without an update log, which knows the user
 * alice with the password alice-secret.
 *
 * <p>It prints "ok" when it is ready and after each command on its input, and ends with its input.
 *
 * <pre>
 * stop    stops the nodes of a cloud, and ends a single server as kill -9 does
 * start   starts them again
 * </pre>
 */
public final class Solr {
  private static final String COLLECTION = "events";
  private static final Path CONF = Path.of(System.getProperty("conf"));
  private static final PrintStream ANSWERS = System.out;

  private Solr() {}

  private interface Step {
    void run() throws Exception;
  }

  public static void main(String[] args) {
    System.setOut(System.err);
    int status = 0;
    try {
      Path dir = Files.createDirectories(Path.of(args[0]));
      switch (args[1]) {
        case "cloud" -> serveCloud(dir);
        case "core" -> serveCore(dir, args[2]);
        case "child" -> runServer(dir, Integer.parseInt(args[2]));
        default -> throw new IllegalArgumentException("unknown kind: " + args[1]);
      }
    } catch (Exception e) {
      e.printStackTrace();
      status = 1;
    }
    Runtime.getRuntime().halt(status);
  }

  private static void obey(Step stop, Step start) throws Exception {
    ANSWERS.println("ok");
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = commands.readLine()) != null; ANSWERS.println("ok")) {
      switch (line) {
        case "stop" -> stop.run();
        case "start" -> start.run();
        default -> throw new IllegalArgumentException("unknown command: " + line);
      }
    }
  }

  private static void serveCloud(Path dir) throws Exception {
    MiniSolrCloudCluster cluster = new MiniSolrCloudCluster(2, dir, JettyConfig.builder().build());
    cluster.uploadConfigSet(CONF, COLLECTION);
    CollectionAdminRequest.createCollection(COLLECTION, COLLECTION, 2, 1).process(cluster.getSolrClient());
    cluster.waitForActiveCollection(COLLECTION, 2, 2);
    List<JettySolrRunner> nodes = List.copyOf(cluster.getJettySolrRunners());
    ANSWERS.println(cluster.getZkServer().getZkAddress());
    ANSWERS.println(nodes.get(0).getBaseUrl());
    obey(
        () -> {
          for (JettySolrRunner node : nodes) {
            node.stop();
          }
        },
        () -> {
          for (JettySolrRunner node : nodes) {
            node.start();
          }
          cluster.waitForActiveCollection(COLLECTION, 2, 2);
        });
  }

  private static Process child;

  private static void serveCore(Path dir, String port) throws Exception {
    Path conf = Files.createDirectories(dir.resolve(COLLECTION).resolve("conf"));
    for (String name : List.of("schema.xml", "solrconfig.xml")) {
      Files.copy(CONF.resolve(name), conf.resolve(name));
    }
    Files.writeString(conf.resolveSibling("core.properties"), "updateLog=false\n");
    Files.writeString(dir.resolve("solr.xml"), "<solr/>\n");
    Files.writeString(
        dir.resolve("security.json"),
        """
        {"authentication": {"class": "solr.BasicAuthPlugin", "blockUnknown": true, "credentials": {"alice": "%s"}}}
        """
            .formatted(Sha256AuthenticationProvider.getSaltedHashedValue("alice-secret")));

    List<String> command = new ArrayList<>(List.of("java"));
    command.addAll(ManagementFactory.getRuntimeMXBean().getInputArguments());
    command.addAll(List.of("-cp", System.getProperty("java.class.path"), "Solr", dir.toString(), "child", port));
    Step kill = () -> child.destroyForcibly().waitFor();
    Step start =
        () -> {
          child = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
          if (!"ok".equals(child.inputReader().readLine())) {
            throw new IllegalStateException("the server ended before it had started");
          }
        };
    start.run();
    obey(kill, start);
    kill.run();
  }

  /** Runs in a process of its own, so that it can be killed. */
  private static void runServer(Path dir, int port) throws Exception {
    new JettySolrRunner(dir.toString(), JettyConfig.builder().setPort(port).build()).start();
    obey(() -> {}, () -> {});
  }
}
