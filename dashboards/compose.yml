# Prometheus, Alertmanager and Grafana for a crawlsight that runs on this host.
# They share the host's network to reach its admin listener, and listen on loopback only.
name: crawlsight

services:
  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: host
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./rules:/etc/prometheus/rules:ro
      - prometheus:/prometheus

  alertmanager:
    image: prom/alertmanager:v0.28.1
    network_mode: host
    restart: unless-stopped
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=127.0.0.1:9093
      - --cluster.listen-address=
    volumes:
      - ./alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - ./alertmanager.tmpl:/etc/alertmanager/alertmanager.tmpl:ro
      - alertmanager:/alertmanager

  grafana:
    image: grafana/grafana:12.1.0
    network_mode: host
    restart: unless-stopped
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      # 3000 is often the origin's.
      GF_SERVER_HTTP_PORT: "3001"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/crawlsight/agents.json
    volumes:
      - ./provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana:/etc/grafana/crawlsight:ro
      - grafana:/var/lib/grafana

  # For replicas on this host. It starts only with --profile postgresql, and needs the password.
  postgresql:
    image: postgres:17
    profiles: [postgresql]
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    environment:
      POSTGRES_USER: crawlsight
      POSTGRES_PASSWORD: ${CRAWLSIGHT_STORE_PASSWORD:-}
    volumes:
      - postgresql:/var/lib/postgresql/data

volumes:
  postgresql:
  prometheus:
  alertmanager:
  grafana:
