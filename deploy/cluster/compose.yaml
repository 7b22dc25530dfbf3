# A cluster on one Docker host: cp .env.example .env, fill it in, and run docker compose up --build.
name: errand-cluster

x-errand: &errand
  build: ../..
  restart: unless-stopped
  stop_grace_period: 30s # longer than --grace
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["errand:/var/lib/errand"]
  depends_on:
    postgres: {condition: service_healthy}
    temporal: {condition: service_healthy}
  environment:
    ERRAND_DATABASE: postgres://errand@postgres/errand
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    ERRAND_TEMPORAL: temporal:7233
    ERRAND_TOKEN: ${ERRAND_TOKEN:?set it in .env}
    ERRAND_URL: http://localhost:8420 # for docker compose exec api errand tasks
    ERRAND_PUBLIC_URL: ${ERRAND_PUBLIC_URL:-http://localhost:8420}
    ERRAND_MODEL: ${ERRAND_MODEL:-}
    ERRAND_MODEL_URL: ${ERRAND_MODEL_URL:-}
    ERRAND_MODEL_KEY: ${ERRAND_MODEL_KEY:-}
    OTEL_EXPORTER_OTLP_ENDPOINT: http://jaeger:4318

services:
  api:
    <<: *errand
    command: [serve]
    ports: ["127.0.0.1:8420:8420"]

  worker:
    <<: *errand
    command: [worker]
    deploy: {replicas: 2}
    healthcheck: {disable: true} # the image's check asks the API

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    environment:
      POSTGRES_USER: errand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=errand]
      interval: 2s
      retries: 30

  # It makes its own two databases on the same server.
  temporal:
    image: temporalio/auto-setup:1.29.1
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: errand
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --address=temporal:7233, --namespace=default]
      interval: 2s
      retries: 60

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on: [temporal]
    environment: {TEMPORAL_ADDRESS: "temporal:7233", TEMPORAL_DISABLE_WRITE_ACTIONS: "true"}
    ports: ["127.0.0.1:8233:8080"]

  jaeger:
    image: jaegertracing/jaeger:2.13.0
    restart: unless-stopped
    ports: ["127.0.0.1:16686:16686"]

volumes:
  errand:
  postgres:
