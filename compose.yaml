# `docker compose up` runs the service and its console. Name another service to run that one
# instead, as in `docker compose up demo`. Settings go in .env: see docs/deploying.md.
name: elmwatch

x-confined: &confined
  build:
    context: .
    dockerfile: docker/Dockerfile
    args: [BASE_IMAGE]
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-server: &server
  <<: *confined
  env_file: [{ path: .env, required: false }]
  restart: unless-stopped
  stop_grace_period: 30s # open flows are judged before it exits
  logging: { driver: local } # rotates, unlike the default

x-published: &published
  <<: *server
  ports:
    - host_ip: ${ELMWATCH_HOST:-127.0.0.1}
      published: ${ELMWATCH_PORT:-8000}
      target: 8000
  environment: &in-own-network # where the values in .env, which are the host's, do not apply
    ELMWATCH_HOST: 0.0.0.0
    ELMWATCH_PORT: 8000
    ELMWATCH_INTERFACE: ""

x-sensor: &sensor
  <<: *server
  network_mode: host
  # no-new-privileges would keep the capabilities from reaching the user. The image's entry point
  # turns it on as soon as it has them.
  security_opt: []
  environment: &sensor-environment
    ELMWATCH_INTERFACE: ${ELMWATCH_INTERFACE:-eth0}
    ELMWATCH_HOST: ${ELMWATCH_HOST:-127.0.0.1}
    ELMWATCH_PORT: ${ELMWATCH_PORT:-8000}
  volumes: [sensor-data:/data]

services:
  elmwatch:
    <<: *published
    hostname: elmwatch
    volumes: [data:/data]

  demo:
    <<: *confined
    profiles: [demo]
    hostname: demo
    command: [serve, --demo]
    ports: ["127.0.0.1:8001:8000"]

  sensor:
    <<: *sensor
    profiles: [sensor]
    cap_add: [NET_RAW]

  blocking-sensor:
    <<: *sensor
    profiles: [blocking]
    cap_add: [NET_RAW, NET_ADMIN]
    environment:
      <<: *sensor-environment
      ELMWATCH_BLOCKING: ${ELMWATCH_BLOCKING:-dry-run}

  trainer:
    <<: *confined
    profiles: [trainer]
    entrypoint: [elmwatch, train]
    command: [--help]
    user: ${RUN_AS:-1000:1000} # the owner of the bundle that it writes
    network_mode: none
    working_dir: /work
    volumes: ["${TRAINING_DIR:-.}:/work"]
    healthcheck: { disable: true }

  centre:
    <<: *published
    profiles: [fleet]
    hostname: centre
    depends_on: [broker]
    environment:
      <<: *in-own-network
      ELMWATCH_FLEET_ROLE: centre
      ELMWATCH_NATS_URL: nats://${NATS_TOKEN:-}@broker:4222
    volumes: [centre-data:/data]

  broker:
    profiles: [fleet]
    image: nats:2-alpine
    # With an empty token it would let anyone in. Compose's own ${NAME:?} would stop every profile.
    entrypoint:
      - sh
      - -c
      - exec nats-server --jetstream --store_dir /data --auth "$${NATS_TOKEN:?set it in .env}"
    environment:
      NATS_TOKEN: ${NATS_TOKEN:-}
    ports: ["${NATS_HOST:-127.0.0.1}:4222:4222"]
    volumes: [broker-data:/data]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    logging: { driver: local }

volumes:
  data:
  sensor-data:
  centre-data:
  broker-data:
