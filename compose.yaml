# Doorbuster and its servers on one machine. Make the secrets once, then start it:
#
#   (umask 077; for name in MYSQL_PASSWORD REDIS_PASSWORD ADMIN_TOKEN JWT_SECRET; do
#     echo "$name=$(openssl rand -hex 32)"; done >> .env)
#   docker compose up --build --detach
#
# Any other setting of docs/settings.md may go in .env too.
name: doorbuster

# mysql2 needs this, or TLS, for MySQL 8.4's login. The link never leaves Compose's network.
x-database-url: &database-url mysql://doorbuster:${MYSQL_PASSWORD:?put one from openssl rand -hex 32 in .env}@mysql:3306/doorbuster?allowPublicKeyRetrieval=true

# Java is started directly, as the image's scripts do not pass SIGTERM on.
x-rocketmq: &rocketmq
  image: apache/rocketmq:5.3.3
  init: true
  environment: &rocketmq-environment
    CLASSPATH: /home/rocketmq/rocketmq-5.3.3/conf:/home/rocketmq/rocketmq-5.3.3/lib/*
    NAMESRV_ADDR: namesrv:9876

x-patience: &patience
  interval: 5s
  timeout: 5s
  start_period: 3m

services:
  doorbuster:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:${PORT:-3000}:3000
    env_file:
      - path: .env
        required: false
    environment:
      HOST: 0.0.0.0
      PORT: "3000"
      DATABASE_URL: *database-url
      REDIS_URL: redis://:${REDIS_PASSWORD:?put one from openssl rand -hex 32 in .env}@redis:6379
      BROKER_URL: rocketmq://rocketmq:8081
      NAMESPACE: ${NAMESPACE:-doorbuster}
      ADMIN_TOKEN: ${ADMIN_TOKEN:?put one from openssl rand -hex 32 in .env}
      JWT_SECRET: ${JWT_SECRET?put the secret that signs the tokens of buyers in .env, or leave it empty there and set JWKS_URL}
    depends_on:
      migrate: { condition: service_completed_successfully }
      topic: { condition: service_completed_successfully }
      redis: { condition: service_healthy }

  migrate:
    build: .
    init: true
    command: [migrate]
    environment:
      DATABASE_URL: *database-url
    healthcheck: { disable: true }
    depends_on:
      mysql: { condition: service_healthy }

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    stop_grace_period: 1m
    command: [mysqld, --innodb-flush-log-at-trx-commit=1, --sync-binlog=1]
    environment:
      MYSQL_DATABASE: doorbuster
      MYSQL_USER: doorbuster
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?put one from openssl rand -hex 32 in .env}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
      MYSQL_ROOT_HOST: localhost
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      <<: *patience
      # Over TCP, because the server that sets up a new volume answers on the socket.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]

  redis:
    image: redis:7.4
    restart: unless-stopped
    command:
      [redis-server, --appendonly, "yes", --requirepass, "${REDIS_PASSWORD:?put one from openssl rand -hex 32 in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put one from openssl rand -hex 32 in .env}
    volumes:
      - redis:/data
    healthcheck:
      <<: *patience
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  namesrv:
    <<: *rocketmq
    restart: unless-stopped
    command: [java, -Xmx256m, org.apache.rocketmq.namesrv.NamesrvStartup]
    healthcheck:
      <<: *patience
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/9876"]

  # The image has no store folder, so a new volume there belongs to root, and the broker cannot write to it.
  rocketmq-volume:
    <<: *rocketmq
    user: root
    network_mode: none
    command: [chown, "rocketmq:rocketmq", /home/rocketmq/store]
    volumes:
      - rocketmq:/home/rocketmq/store

  # The broker, with the gRPC proxy in the same process. It sends clients on to this container's own address, which
  # the other containers can reach: publishing port 8081 would not be enough for a client outside.
  rocketmq:
    <<: *rocketmq
    restart: unless-stopped
    stop_grace_period: 1m
    command:
      [java, -Xms512m, -Xmx1g, -XX:+UseG1GC, org.apache.rocketmq.proxy.ProxyStartup, -pm, local, -bc, /etc/broker.conf]
    configs:
      - { source: broker, target: /etc/broker.conf }
    volumes:
      - rocketmq:/home/rocketmq/store
    healthcheck:
      <<: *patience
      test: [CMD, bash, -c, "</dev/tcp/127.0.0.1/8081"]
    depends_on:
      namesrv: { condition: service_healthy }
      rocketmq-volume: { condition: service_completed_successfully }

  topic:
    <<: *rocketmq
    environment:
      <<: *rocketmq-environment
      NAMESPACE: ${NAMESPACE:-doorbuster}
    command:
      - bash
      - -c
      - |
        # mqadmin exits 0 when it fails, so its words are read.
        mqadmin() {
          for attempt in {1..20}; do
            said=$$(java -Xmx256m org.apache.rocketmq.tools.command.MQAdminStartup "$$@" 2>&1)
            if grep -qE ' success\.|"brokerName"' <<< "$$said"; then echo "Done: $$*"; return; fi
            sleep 3
          done
          echo "$$said" >&2
          exit 1
        }
        mqadmin updateTopic -c DefaultCluster -t "$$NAMESPACE-stock" -a +message.type=TRANSACTION
        mqadmin updateSubGroup -c DefaultCluster -g "$$NAMESPACE-decrease-stock"
        mqadmin updateSubGroup -c DefaultCluster -g "$$NAMESPACE-increase-sales"
        mqadmin topicRoute -t "$$NAMESPACE-stock"
    depends_on:
      rocketmq: { condition: service_healthy }

configs:
  broker:
    # The default name is the container's, which changes. A misspelt key is ignored in silence.
    content: |
      brokerClusterName=DefaultCluster
      brokerName=doorbuster
      flushDiskType=SYNC_FLUSH
      cleanFileForciblyEnable=false
      autoCreateTopicEnable=false

volumes:
  mysql:
  redis:
  rocketmq:
