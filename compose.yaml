# Two replicas that share PostgreSQL and a Qdrant server. Put your settings in .env, with
# DESKHAND_DOCS and a POSTGRES_PASSWORD of letters and digits, then:
#
#   touch deskhand.toml && docker compose up --build

services:
  deskhand:
    build: .
    env_file: .env
    environment:
      DESKHAND_DOCS: /docs
      DESKHAND_DATA: /data
      DESKHAND_CONFIG: /app/deskhand.toml
      DESKHAND_HOST: 0.0.0.0
      PORT: "8080"
      DATABASE_URL: postgresql://deskhand:${POSTGRES_PASSWORD:?set it in .env}@postgres/deskhand
      QDRANT_URL: http://qdrant:6333
    volumes:
      # Remove this mount if the docs come from DESKHAND_DOCS_GIT. POST /upload needs it writable.
      - type: bind
        source: ${DESKHAND_DOCS:?set it in .env}
        target: /docs
        read_only: true
      # Required even if empty: without it, private paths would be public.
      - type: bind
        source: ./deskhand.toml
        target: /app/deskhand.toml
        read_only: true
    ports:
      - 127.0.0.1:8080-8081:8080
    deploy:
      replicas: 2
    depends_on:
      postgres:
        condition: service_healthy
      qdrant:
        condition: service_started
    restart: unless-stopped
    stop_grace_period: 30s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: deskhand
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, deskhand]
      interval: 5s
      retries: 12
    restart: unless-stopped

  qdrant:
    image: qdrant/qdrant:v1.21.0
    environment:
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes:
      - qdrant:/qdrant/storage
    restart: unless-stopped

volumes:
  postgres:
  qdrant:
