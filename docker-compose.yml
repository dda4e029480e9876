# Needs Compose 2.24 or later.
# `make .env` writes the two secrets. Any other VOLTERRA_* setting can go in .env too.
name: volterrafaces

x-service: &service
  build:
    context: .
    args: [HF_HUB_OFFLINE]
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    VOLTERRA_ADMIN_KEY: ${VOLTERRA_ADMIN_KEY:?run "make .env", or set a secret of 16 characters or more}
    VOLTERRA_DATABASE_URL: postgresql://volterra@db/volterra
    PGPASSWORD: ${POSTGRES_PASSWORD:?run "make .env", or set a password}
  volumes:
    - data:/data
    # Large uploads and archives pass through here, so it is a volume and not memory.
    - /tmp
  depends_on:
    db:
      condition: service_healthy

services:
  api:
    <<: *service
    command: [serve, --host, 0.0.0.0, --no-trainer]
    ports:
      # To scale, give a range: PUBLISH=127.0.0.1:8000-8002 docker compose up --scale api=3
      - ${PUBLISH:-127.0.0.1:8000}:8000

  worker:
    <<: *service
    command: [worker]
    healthcheck:
      test: [CMD, python, -c, "import os, psycopg; psycopg.connect(os.environ['VOLTERRA_DATABASE_URL']).close()"]
      interval: 30s
      timeout: 10s

  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: volterra
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run "make .env", or set a password}
    # By default, Postgres logs the row behind an error, and that can hold a name.
    command: [postgres, -c, log_error_verbosity=terse, -c, max_connections=200]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, volterra]
      interval: 5s
      timeout: 5s
      retries: 20

volumes:
  data:
  database:
