# A whole platform on one machine. docs/platform.md says how to start it.
# Prefect and MLflow ask for no password, so every port is open to this machine alone.
name: tgls

x-training: &training
  build: {context: ., target: training}
  restart: unless-stopped

x-variables: &variables
  AWS_ACCESS_KEY_ID: tgls
  AWS_SECRET_ACCESS_KEY: ${TGLS_SECRET:?Set TGLS_SECRET to a password of letters and digits}
  AWS_DEFAULT_REGION: us-east-1
  AWS_ENDPOINT_URL: http://s3:9000
  MLFLOW_TRACKING_URI: http://mlflow:5000
  MLFLOW_DISABLE_TELEMETRY: "true"
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment: {POSTGRES_USER: mlflow, POSTGRES_PASSWORD: "${TGLS_SECRET}"}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, mlflow], interval: 5s, retries: 24}

  s3:
    image: rclone/rclone:1.73
    restart: unless-stopped
    command: [serve, s3, /buckets, --addr, ":9000", --auth-key, "tgls,${TGLS_SECRET}"]
    volumes: [s3:/buckets/tgls]
    ports: ["127.0.0.1:9000:9000"]

  mlflow:
    <<: *training
    entrypoint: [tini, --, mlflow, server]
    command:
      - --host=0.0.0.0
      - --allowed-hosts=mlflow:5000,localhost:5000,127.0.0.1:5000
      - --backend-store-uri=postgresql+psycopg2://mlflow:${TGLS_SECRET}@postgres/mlflow
      - --artifacts-destination=s3://tgls/mlflow
    environment: *variables
    ports: ["127.0.0.1:5000:5000"]
    depends_on: {postgres: {condition: service_healthy}, s3: {condition: service_started}}

  prefect:
    <<: *training
    entrypoint: [tini, --, prefect, server, start]
    command: [--host, 0.0.0.0]
    environment:
      PREFECT_HOME: /workspace
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      # Or a restart would forget who holds a slot, and leave it taken.
      PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE: prefect.server.concurrency.lease_storage.filesystem
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /workspace/ui
    volumes: [prefect:/workspace]
    ports: ["127.0.0.1:4200:4200"]

  worker:
    <<: *training
    entrypoint: [tini, --, prefect, worker, start]
    command: [--pool, tgls, --type, process]
    environment:
      <<: *variables
      TGLS_REPOSITORY: ${TGLS_REPOSITORY:?Set TGLS_REPOSITORY to the git address of a workspace}
      PREFECT_UI_URL: http://127.0.0.1:4200  # for the links in alerts
      # These are passed on if they are set.
      HF_TOKEN:
      TGLS_FORGET_SECRET:
      TGLS_TEACHER_KEY:
      TGLS_WEBHOOK_URL:
    volumes: [base-models:/home/tgls/.cache]
    depends_on: [prefect, mlflow]

  server:  # It restarts until there is a champion.
    build: {context: ., target: serving}
    restart: unless-stopped
    stop_grace_period: 30s  # It finishes its requests for up to 20 seconds.
    command:
      - serve
      - models:/${TGLS_MODEL:?Set TGLS_MODEL to gate.model_name}@champion
      - --host=0.0.0.0
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
      TGLS_TOKEN: ${TGLS_TOKEN:?Set TGLS_TOKEN to the token that clients must send}
    ports: ["127.0.0.1:8000:8000"]
    depends_on: [mlflow]

volumes: {postgres: {}, s3: {}, prefect: {}, base-models: {}}
