# Houle with each part in a container of its own. docs/deployment.md explains it.
#
#   docker compose up --detach --wait
#   docker compose exec gateway houle token
name: houle

x-addresses: &addresses
  HOULE_HOME: /var/lib/houle
  HOULE_GATEWAY_ADDR: gateway:7400
  HOULE_PLANNER_ADDR: planner:7401
  HOULE_MEMORY_ADDR: memory:7402
  HOULE_SESSION_RUNNER_ADDR: session-runner:7403
  HOULE_EXECUTOR_ADDR: executor:7404
  HOULE_SCHEDULER_ADDR: scheduler:7405
  HOULE_HUB_ADDR: executor:7406
  HOULE_METRICS_ADDR: ":9464"
  HOULE_LOG_FORMAT: json
  OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}

x-environment: &environment
  <<: *addresses
  HOULE_ENV_FILE: /secrets/services/houle.env

x-contained: &contained
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-build: &build
  context: .
  dockerfile: deploy/Dockerfile
  target: server
  args:
    UID: ${HOULE_UID:-1000}

x-service: &service
  <<: *contained
  build: *build
  user: ${HOULE_UID:-1000}
  init: true
  environment: *environment
  volumes: [&secrets "secrets-services:/secrets/services:ro"]
  networks: [services]
  stop_grace_period: 40s
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9464/healthz"]
    interval: 5s
    start_period: 60s
  depends_on:
    postgres: {condition: service_healthy}
    nats: {condition: service_healthy}

services:
  secrets:
    <<: *contained
    build: *build
    user: ${HOULE_UID:-1000}
    command: [provision, /secrets, --postgres, "postgres:5432", --nats, "nats:4222"]
    restart: "no"
    network_mode: none
    volumes:
      - secrets-services:/secrets/services
      - secrets-worker:/secrets/worker
      - secrets-postgres:/secrets/postgres
      - secrets-nats:/secrets/nats
      - nats:/data # a new volume takes its owner from the first image that mounts it

  postgres:
    <<: *contained
    image: postgres:17-bookworm
    user: postgres
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: houle
      POSTGRES_DB: houle
      POSTGRES_PASSWORD_FILE: /secrets/postgres/password
    volumes: ["secrets-postgres:/secrets/postgres:ro", "postgres:/var/lib/postgresql/data"]
    networks: [services]
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, houle]
      interval: 2s
      start_period: 60s
    depends_on:
      secrets: {condition: service_completed_successfully}

  nats:
    <<: *contained
    image: nats:2.12-alpine
    user: ${HOULE_UID:-1000}
    command: [nats-server, --config, /secrets/nats/nats.conf, --store_dir, /data]
    volumes: ["secrets-nats:/secrets/nats:ro", "nats:/data"]
    networks: [services, workers]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "4222"]
      interval: 2s
      start_period: 60s
    depends_on:
      secrets: {condition: service_completed_successfully}

  planner:
    <<: *service
    command: [serve, planner, --listen, ":7401"]

  memory:
    <<: *service
    command: [serve, memory, --listen, ":7402"]
    environment:
      <<: *environment
      XDG_CACHE_HOME: /var/lib/houle/cache
      HOULE_EMBEDDINGS: ${HOULE_EMBEDDINGS:-}
      HOULE_EMBEDDINGS_MODEL: ${HOULE_EMBEDDINGS_MODEL:-}
      HOULE_EMBEDDINGS_KEY: ${HOULE_EMBEDDINGS_KEY:-}
    volumes: [*secrets, "memory:/var/lib/houle"]

  session-runner:
    <<: *service
    command: [serve, session-runner, --listen, ":7403"]
    environment:
      <<: *environment
      # No project's code runs beside the secrets.
      HOULE_MAX_SESSIONS: 0
      HOULE_MAX_CHECKS: 0
      HOULE_LEASE_SECONDS: ${HOULE_LEASE_SECONDS:-30}
      HOULE_TRANSCRIPT_DAYS: ${HOULE_TRANSCRIPT_DAYS:-0}
    volumes: [*secrets, "state:/var/lib/houle"]
    networks: [services, workers]

  executor:
    <<: *service
    command: [serve, executor, --listen, ":7404"]
    # It writes only its own folder there, and sees the session-runner's so that `houle backup` can run here.
    volumes: [*secrets, "state:/var/lib/houle"]
    networks: [services, workers]

  scheduler:
    <<: *service
    command: [serve, scheduler, --listen, ":7405"]

  gateway:
    <<: *service
    command: [serve, gateway, --listen, ":7400"]
    environment:
      <<: *environment
      HOULE_PUBLIC_HOST: ${HOULE_PUBLIC_HOST:-}
      HOULE_RATE_LIMIT: ${HOULE_RATE_LIMIT:-100}
      HOULE_OIDC_ISSUER: ${HOULE_OIDC_ISSUER:-}
      HOULE_OIDC_CLIENT_ID: ${HOULE_OIDC_CLIENT_ID:-}
      HOULE_OIDC_CLIENT_SECRET: ${HOULE_OIDC_CLIENT_SECRET:-}
      HOULE_OIDC_DOMAINS: ${HOULE_OIDC_DOMAINS:-}
    ports: ["${HOULE_PUBLISH:-127.0.0.1:7400}:7400"]
    networks: [services, workers]

  worker:
    <<: *service
    build:
      <<: *build
      target: worker
    command: [worker]
    environment:
      <<: *addresses
      HOULE_ENV_FILE: /secrets/worker/houle.env
      HOULE_MAX_SESSIONS: ${HOULE_MAX_SESSIONS:-16}
      HOULE_MAX_CHECKS: ${HOULE_MAX_CHECKS:-4}
      HOULE_CHECKPOINT_SECONDS: ${HOULE_CHECKPOINT_SECONDS:-30}
    # The second has no name, so each replica gets its own.
    volumes: ["secrets-worker:/secrets/worker:ro", /var/lib/houle]
    networks: [workers]
    depends_on:
      session-runner: {condition: service_healthy}

  collector:
    <<: *contained
    profiles: [tracing]
    image: otel/opentelemetry-collector:0.135.0
    user: "10001"
    volumes: ["./deploy/collector.yaml:/etc/otelcol/config.yaml:ro"]
    networks: [services, workers]

  traces:
    <<: *contained
    profiles: [tracing]
    image: jaegertracing/jaeger:2.10.0
    user: "10001"
    ports: ["127.0.0.1:16686:16686"]
    networks: [services]

networks:
  services:
  workers:

volumes:
  secrets-services:
  secrets-worker:
  secrets-postgres:
  secrets-nats:
  postgres:
  nats:
  memory:
  state:
