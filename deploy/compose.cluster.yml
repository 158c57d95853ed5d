# Three NATS servers, a MongoDB replica set of three, and two replicas of each service that has no published port.
#   make secrets && docker compose -f docker-compose.yml -f deploy/compose.cluster.yml up --build --wait
# It is a project of its own, with new volumes. See docs/how-to/scaling.md.
name: sayso-cluster

x-route: &route nats://route:${NATS_ROUTE_PASSWORD:?run make secrets}@0.0.0.0:6222
x-routes: &routes "nats://route:${NATS_ROUTE_PASSWORD}@nats:6222,nats://route:${NATS_ROUTE_PASSWORD}@nats-2:6222,nats://route:${NATS_ROUTE_PASSWORD}@nats-3:6222"

x-mongod: &mongod
  # The members prove themselves to each other with a key, which has to be in a file that only mongod can read.
  entrypoint:
    - sh
    - -c
    - umask 077 && rm -f /tmp/key && echo "$$MONGO_REPLICA_KEY" >/tmp/key && chown mongodb /tmp/key && exec docker-entrypoint.sh "$$@"
    - sh
  command: [mongod, --auth, --quiet, --replSet, sayso, --keyFile, /tmp/key]
  environment:
    GLIBC_TUNABLES: glibc.pthread.rseq=1
    MONGO_REPLICA_KEY: ${MONGO_REPLICA_KEY:?run make secrets}

# A member has to be empty when it joins, so only the first creates the users.
x-secondary: &secondary
  <<: *mongod
  image: mongo:8.0
  restart: unless-stopped
  networks: [stores]
  healthcheck:
    test: [CMD, mongosh, --quiet, --eval, "db.adminCommand('ping')"]
    interval: 10s
    timeout: 10s
    retries: 5
    start_period: 60s

x-replicated: &replicated
  SAYSO_MONGO_URL: mongodb://sayso:${MONGO_PASSWORD}@mongodb:27017,mongodb-2:27017,mongodb-3:27017/sayso?replicaSet=sayso
  SAYSO_NATS_REPLICAS: "3"

x-after-servers: &after-servers
  nats-2: { condition: service_healthy }
  nats-3: { condition: service_healthy }
  replica-set: { condition: service_completed_successfully }

services:
  nats:
    command: [--config, /etc/nats/sayso.conf, --store_dir, /data, --port, "4222", --http_port, "8222",
      --name, nats-1, --cluster_name, sayso, --cluster, *route, --routes, *routes]

  nats-2:
    extends: { file: docker-compose.yml, service: nats }
    command: [--config, /etc/nats/sayso.conf, --store_dir, /data, --port, "4222", --http_port, "8222",
      --name, nats-2, --cluster_name, sayso, --cluster, *route, --routes, *routes]
    volumes: ["nats-2:/data"]

  nats-3:
    extends: { file: docker-compose.yml, service: nats }
    command: [--config, /etc/nats/sayso.conf, --store_dir, /data, --port, "4222", --http_port, "8222",
      --name, nats-3, --cluster_name, sayso, --cluster, *route, --routes, *routes]
    volumes: ["nats-3:/data"]

  mongodb: *mongod

  mongodb-2:
    <<: *secondary
    volumes: ["mongodb-2:/data/db"]

  mongodb-3:
    <<: *secondary
    volumes: ["mongodb-3:/data/db"]

  replica-set:
    build: .
    entrypoint: [python, /etc/sayso/replica_set.py]
    command: ["mongodb:27017", "mongodb-2:27017", "mongodb-3:27017"]
    environment:
      MONGO_ROOT_PASSWORD: ${MONGO_ROOT_PASSWORD}
    volumes: ["./deploy/replica_set.py:/etc/sayso/replica_set.py:ro"]
    networks: [stores]
    depends_on:
      mongodb: { condition: service_healthy }
      mongodb-2: { condition: service_healthy }
      mongodb-3: { condition: service_healthy }

  planner:
    scale: 2
    depends_on: *after-servers
    environment:
      <<: *replicated
      SAYSO_NATS_URL: "nats://sayso.planner:${NATS_PASSWORD_PLANNER}@nats:4222,\
        nats://sayso.planner:${NATS_PASSWORD_PLANNER}@nats-2:4222,\
        nats://sayso.planner:${NATS_PASSWORD_PLANNER}@nats-3:4222"

  approval:
    scale: 2
    depends_on: *after-servers
    environment:
      <<: *replicated
      SAYSO_NATS_URL: "nats://sayso.approval:${NATS_PASSWORD_APPROVAL}@nats:4222,\
        nats://sayso.approval:${NATS_PASSWORD_APPROVAL}@nats-2:4222,\
        nats://sayso.approval:${NATS_PASSWORD_APPROVAL}@nats-3:4222"

  executor:
    scale: 2
    depends_on: *after-servers
    environment:
      <<: *replicated
      SAYSO_NATS_URL: "nats://sayso.executor:${NATS_PASSWORD_EXECUTOR}@nats:4222,\
        nats://sayso.executor:${NATS_PASSWORD_EXECUTOR}@nats-2:4222,\
        nats://sayso.executor:${NATS_PASSWORD_EXECUTOR}@nats-3:4222"

  query-api:
    depends_on: *after-servers
    environment:
      <<: *replicated
      SAYSO_NATS_URL: "nats://sayso.query-api:${NATS_PASSWORD_QUERY_API}@nats:4222,\
        nats://sayso.query-api:${NATS_PASSWORD_QUERY_API}@nats-2:4222,\
        nats://sayso.query-api:${NATS_PASSWORD_QUERY_API}@nats-3:4222"

volumes:
  nats-2:
  nats-3:
  mongodb-2:
  mongodb-3:
