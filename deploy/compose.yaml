# Pawl with Apache Kafka and PostgreSQL on one machine. docs/deployment.md says how to make the secrets.
name: pawl

x-pawl: &pawl
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  image: pawl
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 40s
  environment:
    PAWL_DATABASE_URL_FILE: /run/secrets/database_url
    PAWL_KEY_FILE: /run/secrets/key
    PAWL_KAFKA_BROKERS: kafka:19092
  secrets: [database_url, key]
  volumes: ["models:/var/lib/pawl/cache"]
  depends_on:
    postgres: { condition: service_healthy }
    topic: { condition: service_completed_successfully }

services:
  web:
    <<: *pawl
    command: [serve, --roles, "web,ingest"]
    ports: ["127.0.0.1:7295:7295"]

  # Add more with `--scale worker=3`.
  worker:
    <<: *pawl
    command: [serve, --roles, "ingest,analysis"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: pawl
      POSTGRES_PASSWORD_FILE: /run/secrets/database_password
    secrets: [database_password]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that initialises the database listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pawl]
      interval: 5s
      retries: 20

  kafka:
    image: apache/kafka:4.0.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 10s
      timeout: 10s
      retries: 20

  topic:
    image: apache/kafka:4.0.0
    depends_on:
      kafka: { condition: service_healthy }
    command:
      - /opt/kafka/bin/kafka-topics.sh
      - --bootstrap-server=kafka:19092
      - --create
      - --if-not-exists
      - --topic=pawl-events
      - --partitions=12
      - --config=max.message.bytes=8500000

secrets:
  key: { file: secrets/key }
  database_password: { file: secrets/database_password }
  database_url: { file: secrets/database_url }

volumes:
  kafka:
  models:
  postgres:
