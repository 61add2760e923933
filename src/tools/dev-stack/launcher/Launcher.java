import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.File;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;
import org.apache.rocketmq.common.TopicConfig;
import org.apache.rocketmq.common.constant.PermName;
import org.apache.rocketmq.namesrv.NamesrvController;
import org.apache.rocketmq.namesrv.NamesrvStartup;
import org.apache.rocketmq.proxy.config.ConfigurationManager;
import org.apache.rocketmq.proxy.config.ProxyConfig;
import org.apache.rocketmq.proxy.grpc.interceptor.ContextInterceptor;
import org.apache.rocketmq.proxy.grpc.interceptor.GlobalExceptionInterceptor;
import org.apache.rocketmq.proxy.grpc.interceptor.HeaderInterceptor;
import org.apache.rocketmq.proxy.grpc.v2.GrpcMessagingApplication;
import org.apache.rocketmq.proxy.processor.DefaultMessagingProcessor;
import org.apache.rocketmq.store.ha.DefaultHAService;

/**
 * RocketMQ's name server, broker and gRPC proxy, in one JVM or apart. The stock launcher listens on every
 * interface; this one on loopback only. Its arguments are one of:
 *
 * <pre>
 * all GRPC_PORT TOPIC=MESSAGE_TYPE...
 * names
 * broker NAME_SERVER
 * proxy GRPC_PORT NAME_SERVER
 * </pre>
 */
public class Launcher {
  private static final String LOOPBACK = "127.0.0.1";

  /** The stock service would serve the commit log, with no login, to anyone who can reach the machine. */
  public static class NoReplication extends DefaultHAService {
    @Override
    public void start() {}

    @Override
    public void shutdown() {}
  }

  public static void main(String[] args) {
    try {
      switch (args[0]) {
        case "names":
          startNames();
          break;
        case "broker":
          startBroker(createBroker(args[1]));
          break;
        case "proxy":
          configureProxy(args[2]);
          startProxy(DefaultMessagingProcessor.createForClusterMode(), args[1]);
          break;
        default:
          startAll(args[1], Arrays.asList(args).subList(2, args.length));
      }
      System.out.println("RocketMQ is ready");
    } catch (Throwable failure) {
      failure.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  private static void startAll(String port, List<String> topics) throws Exception {
    String names = startNames();
    configureProxy(names);
    BrokerController broker = createBroker(names);
    addTopics(broker, topics);
    DefaultMessagingProcessor processor = DefaultMessagingProcessor.createForLocalMode(broker);
    startBroker(broker);
    startProxy(processor, port);
  }

  private static String startNames() {
    NamesrvController names = NamesrvStartup.main0(new String[] {"-c", "conf/namesrv.conf"});
    return LOOPBACK + ":" + names.getNettyServerConfig().getListenPort();
  }

  private static BrokerController createBroker(String names) {
    return BrokerStartup.createBrokerController(new String[] {"-c", "conf/broker.conf", "-n", names});
  }

  /** The broker walks this map of 32,768 slots every 5 ms, which takes a tenth of a core. A new one grows as needed. */
  private static void shrinkPopBuffer(BrokerController broker) throws ReflectiveOperationException {
    Object service = broker.getPopMessageProcessor().getPopBufferMergeService();
    Field buffer = service.getClass().getDeclaredField("buffer");
    buffer.setAccessible(true);
    buffer.set(service, new ConcurrentHashMap<>());
  }

  private static void startBroker(BrokerController broker) throws Exception {
    shrinkPopBuffer(broker);
    broker.start();
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stopQuickly(broker)));
    // The first registration is sometimes skipped, and a proxy would then remember "no such topic" for 20 s.
    String name = broker.getBrokerConfig().getBrokerName();
    while (!broker.getBrokerOuterAPI().getBrokerClusterInfo().getBrokerAddrTable().containsKey(name)) {
      broker.registerBrokerAll(true, false, true);
      Thread.sleep(20);
    }
  }

  private static void configureProxy(String names) throws Exception {
    ConfigurationManager.initEnv();
    ConfigurationManager.intConfig();
    ConfigurationManager.getProxyConfig().setNamesrvAddr(names);
  }

  private static void startProxy(DefaultMessagingProcessor processor, String port) throws Exception {
    GrpcMessagingApplication application = GrpcMessagingApplication.create(processor);
    processor.start();
    application.start();
    NettyServerBuilder server = NettyServerBuilder.forAddress(new InetSocketAddress(LOOPBACK, Integer.parseInt(port)));
    ProxyConfig config = ConfigurationManager.getProxyConfig();
    if (!config.isTlsTestModeEnable()) {
      server.useTransportSecurity(new File(config.getTlsCertPath()), new File(config.getTlsKeyPath()));
    }
    server
        // The application hands every call to a pool of its own.
        .directExecutor()
        .addService(application)
        .intercept(new GlobalExceptionInterceptor())
        .intercept(new ContextInterceptor())
        .intercept(new HeaderInterceptor())
        .build()
        .start();
  }

  private static void addTopics(BrokerController broker, List<String> topics) {
    List<TopicConfig> missing = new ArrayList<>();
    for (String named : topics) {
      String[] parts = named.split("=");
      String topic = parts[0];
      if (broker.getTopicConfigManager().containsTopic(topic)) continue;
      TopicConfig config = new TopicConfig(topic, 1, 1, PermName.PERM_READ | PermName.PERM_WRITE);
      config.getAttributes().put("+message.type", parts[1]);
      missing.add(config);
    }
    broker.getTopicConfigManager().updateTopicConfigList(missing);
  }

  /** A full shutdown takes six seconds. Messages are on disk already, so only the offsets need saving. */
  private static void stopQuickly(BrokerController broker) {
    broker.getConsumerOffsetManager().persist();
    Runtime.getRuntime().halt(0);
  }
}
