# docker compose up -d --scale worker=3
# docker compose run --rm crawl https://example.com --match '/products/*' -o pages.jsonl
services:
  redis:
    image: redis:7
    # A restart must lose nothing, and a full Redis must refuse work, not forget it.
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["queue:/data"]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s

  worker:
    build: .
    command: [worker, --queue, "redis://redis:6379"]
    init: true
    restart: unless-stopped
    depends_on:
      redis: { condition: service_healthy }

  crawl:
    build: .
    entrypoint: [dowser, crawl, --queue, "redis://redis:6379"]
    profiles: [crawl]
    init: true
    volumes: ["./data:/data"]
    depends_on:
      redis: { condition: service_healthy }

volumes:
  queue:
