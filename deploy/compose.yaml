# One hamr on SQLite, with a daily backup. See docs/deploy.md.
name: hamr

services:
  hamr:
    build: ..
    restart: unless-stopped
    ports:
      - ${PUBLISH:-127.0.0.1:11435}:11435
    env_file:
      - path: hamr.env # any further settings
        required: false
    environment:
      HAMR_UPSTREAM: ${UPSTREAM:-http://host.docker.internal:11434}
      HAMR_BACKUP_TO: ${BACKUP_TO:-/backups}
      HAMR_RESTORE_ON_START: "true"
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - data:/data
      - cache:/cache
      - backups:/backups
    stop_grace_period: 35s # longer than replies under way are given
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
  cache:
  backups:
