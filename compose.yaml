# The scaled-out form: two API replicas and a job runner on PostgreSQL, with the fits on a Dask cluster.
#   TENFOLD_API_KEYS=me:SECRET POSTGRES_PASSWORD=PASSWORD docker compose up --build

x-tenfold: &tenfold
  build: .
  read_only: true
  init: true
  cap_drop: [ALL]
  restart: unless-stopped

x-environment: &environment
  TENFOLD_API_KEYS: ${TENFOLD_API_KEYS:?give keys as owner:secret}
  TENFOLD_OPERATORS: ${TENFOLD_OPERATORS:-}
  TENFOLD_DATABASE_URL: postgresql://tenfold:${POSTGRES_PASSWORD:?choose a password of letters and digits}@postgres/tenfold

x-api: &api
  <<: *tenfold
  command: [tenfold, serve, --no-worker]
  environment: *environment
  networks: [outside, storage]
  depends_on:
    postgres: {condition: service_healthy}

services:
  api-1:
    <<: *api
    ports: ["127.0.0.1:8000:8000"]

  api-2:
    <<: *api
    ports: ["127.0.0.1:8001:8000"]

  runner:
    <<: *tenfold
    command: [tenfold, worker]
    environment:
      <<: *environment
      TENFOLD_DASK_SCHEDULER: tcp://scheduler:8786
    networks: [storage, cluster]
    depends_on:
      postgres: {condition: service_healthy}
      scheduler: {condition: service_started}

  scheduler:
    <<: *tenfold
    command: [dask, scheduler, --no-dashboard]
    networks: [cluster]
    healthcheck: {disable: true}

  fitter:
    <<: *tenfold
    command: [dask, worker, "tcp://scheduler:8786", --no-dashboard]
    environment:
      DASK_DISTRIBUTED__WORKER__DAEMON: "False"
    networks: [cluster]
    healthcheck: {disable: true}
    deploy: {replicas: 2}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: tenfold
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [storage]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tenfold]
      interval: 2s
      retries: 30

networks:
  outside: {}
  storage: {internal: true}
  # Whoever reaches a Dask scheduler can run code on its workers.
  cluster: {internal: true}

volumes:
  postgres: {}
