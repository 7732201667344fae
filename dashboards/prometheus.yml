# For compose.yml, whose services share the host's network.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - rules/*.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: crawlsight
    static_configs:
      # The admin listener of each replica, never a load balancer in front of them.
      - targets: ["127.0.0.1:9464"]
