# Two nodes on one MongoDB and Redis, on the ports that nginx.conf names. Only the nodes can reach the databases.
name: hubbub

x-node: &node
  build: ..
  init: true
  restart: unless-stopped
  stop_grace_period: 90s
  ulimits:
    nofile: 262144
  environment:
    HUBBUB_MONGO_URL: mongodb://mongo/hubbub?replicaSet=hubbub
    HUBBUB_REDIS_URL: redis://redis
    HUBBUB_SECRET: ${HUBBUB_SECRET:?Set it to 32 random characters}
    HUBBUB_ADMIN_KEY: ${HUBBUB_ADMIN_KEY:?Set it to 32 random characters}
    HUBBUB_TRUSTED_PROXIES: 172.30.80.1  # the host, as the nodes see it
  volumes:
    - files:/data
    - backups:/backups
  networks: [front, back]
  depends_on:
    mongo: {condition: service_healthy}
    redis: {condition: service_started}

services:
  node1:
    <<: *node
    ports: ["127.0.0.1:8081:8080"]

  node2:
    <<: *node
    ports: ["127.0.0.1:8082:8080"]

  mongo:
    image: mongo:8.0
    # The slow-query log would hold users' text, and a long history of rows makes busy chats stall.
    command: >-
      --replSet hubbub --bind_ip_all --quiet --slowms 60000 --setParameter minSnapshotHistoryWindowInSeconds=5
    restart: unless-stopped
    stop_grace_period: 90s
    volumes: ["mongo:/data/db"]
    networks: [back]
    healthcheck:
      # Also makes it a replica set, the first time.
      test:
        - CMD
        - mongosh
        - --quiet
        - --eval
        - >
          if (!db.hello().setName) rs.initiate({_id: "hubbub", members: [{_id: 0, host: "mongo:27017"}]});
          quit(db.hello().isWritablePrimary ? 0 : 1)
      interval: 10s
      start_period: 60s

  redis:
    image: redis:8
    command: [redis-server, --save, ""]
    restart: unless-stopped
    networks: [back]

networks:
  front:
    ipam:
      config: [{subnet: 172.30.80.0/24, gateway: 172.30.80.1}]
  back:
    internal: true

volumes:
  mongo:
  files:
  backups:
