# Zapiski with each memory layer on its server. From the checkout, with MYSQL_PASSWORD added to .env:
#   docker compose --env-file .env -f docker/compose.yml up -d
name: zapiski

services:
  zapiski:
    build:
      context: ..
      args:
        CONTAINER_UID: ${CONTAINER_UID:-1000} # the owner of books/, as `id -u` prints it
    restart: unless-stopped
    stop_grace_period: 60s
    security_opt: ["no-new-privileges:true"]
    cap_drop: [ALL]
    env_file: ../.env
    environment:
      ZAPISKI_HOME: /data/home
      ZAPISKI_BACKUP_FOLDER: /data/backups
      ZAPISKI_BOOKS: /books
      ZAPISKI_DATABASE_URL: mysql://zapiski:${MYSQL_PASSWORD:?add MYSQL_PASSWORD, letters and digits, to .env}@mysql/zapiski
      ZAPISKI_REDIS_URL: redis://redis:6379/0
      ZAPISKI_QDRANT_URL: http://qdrant:6333
      ZAPISKI_WEB_ADDRESS: 0.0.0.0
      ZAPISKI_WEB_PORT: "8742"
      ZAPISKI_WEB_URL: ${ZAPISKI_WEB_URL:-http://127.0.0.1:${ZAPISKI_WEB_PORT:-8742}}
    ports:
      - 127.0.0.1:${ZAPISKI_WEB_PORT:-8742}:8742 # the web app, for this machine only
    volumes:
      - data:/data
      - backups:/data/backups
      - ../books:/books
    depends_on:
      mysql: { condition: service_healthy }
      redis: { condition: service_healthy }
      qdrant: { condition: service_healthy }

  mysql:
    image: mysql:9.7
    restart: unless-stopped
    command: --skip-log-bin # the binary log would keep what /forget removes
    environment:
      MYSQL_DATABASE: zapiski
      MYSQL_USER: zapiski
      MYSQL_PASSWORD: ${MYSQL_PASSWORD}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --silent]
      interval: 5s
      retries: 40

  redis:
    image: redis:8.2
    restart: unless-stopped
    command: [redis-server, --save, ""] # all that it holds is rebuilt from MySQL
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 12

  qdrant:
    image: qdrant/qdrant:v1.20.3
    restart: unless-stopped
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage
    healthcheck:
      test: [CMD, bash, -c, ": > /dev/tcp/127.0.0.1/6333"] # the image has no curl
      interval: 5s
      retries: 40

volumes:
  data:
  backups:
  mysql:
  qdrant:
