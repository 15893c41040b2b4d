# Two replicas of hamr on PostgreSQL, behind nginx. See docs/deploy.md.
name: hamr-replicated

x-replica: &replica
  build: ..
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy
  env_file:
    - path: hamr.env # any further settings
      required: false
  environment:
    HAMR_UPSTREAM: ${UPSTREAM:-http://host.docker.internal:11434}
    HAMR_DATABASE: postgres://hamr@postgres/hamr
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env} # outside the URL, it needs no escaping
    HAMR_TRUST: none
    HAMR_LOG_FORMAT: json
  extra_hosts:
    - host.docker.internal:host-gateway
  volumes:
    - cache:/cache
  stop_grace_period: 35s # longer than replies under way are given
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  hamr1: *replica
  hamr2: *replica

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hamr
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
    shm_size: 256mb
    healthcheck:
      # By TCP, since the server that first fills the volume has only a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hamr]
      interval: 5s
      start_period: 1m

  nginx:
    image: nginx:stable
    restart: unless-stopped
    depends_on: # it looks the replicas' addresses up only when it starts
      hamr1: { condition: service_healthy, restart: true }
      hamr2: { condition: service_healthy, restart: true }
    ports:
      - ${PUBLISH:-127.0.0.1:11435}:11435
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
    stop_grace_period: 35s

volumes:
  postgres:
  cache:
