# Three nodes on one machine, to try a cluster:
#   SEMEL_CONSOLE_PASSWORD=... docker compose -f deploy/compose.yaml up --build
# Clients on that machine take 127.0.0.1:9092, and those in this network take semel-1:19092.
name: semel

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: on-failure
  command:
    - serve
    - /etc/semel/server.properties
    - --http=0.0.0.0:9644
    - --peer-listen=0.0.0.0:9093
    - --peers=1@semel-1:9093,2@semel-2:9093,3@semel-3:9093

x-settings: &settings
  KAFKA_LISTENERS: INSIDE://0.0.0.0:19092,OUTSIDE://0.0.0.0:9092
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT
  # The peer port is not published, and whatever reaches it in this network is trusted.
  KAFKA_SEMEL_PEER_SECURITY_PROTOCOL: PLAINTEXT
  KAFKA_SEMEL_BOOTSTRAP_USER: admin:${SEMEL_CONSOLE_PASSWORD:?choose a password for the console}

services:
  semel-1:
    <<: *node
    environment:
      <<: *settings
      KAFKA_NODE_ID: "1"
      KAFKA_ADVERTISED_LISTENERS: INSIDE://semel-1:19092,OUTSIDE://127.0.0.1:9092
    ports: ["127.0.0.1:9092:9092", "127.0.0.1:9644:9644"]
    volumes: ["data-1:/var/lib/semel"]
  semel-2:
    <<: *node
    environment:
      <<: *settings
      KAFKA_NODE_ID: "2"
      KAFKA_ADVERTISED_LISTENERS: INSIDE://semel-2:19092,OUTSIDE://127.0.0.1:9192
    ports: ["127.0.0.1:9192:9092", "127.0.0.1:9645:9644"]
    volumes: ["data-2:/var/lib/semel"]
  semel-3:
    <<: *node
    environment:
      <<: *settings
      KAFKA_NODE_ID: "3"
      KAFKA_ADVERTISED_LISTENERS: INSIDE://semel-3:19092,OUTSIDE://127.0.0.1:9292
    ports: ["127.0.0.1:9292:9092", "127.0.0.1:9646:9644"]
    volumes: ["data-3:/var/lib/semel"]

volumes:
  data-1:
  data-2:
  data-3:
