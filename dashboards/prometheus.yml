# For a Prometheus on the same host as crawlsight and Alertmanager, as in compose.yml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
  external_labels:
    # Where people open crawlsight's web page. Alerts about findings link to its incidents.
    crawlsight_url: http://127.0.0.1:9464

rule_files:
  - rules/*.yml

alerting:
  # The link is in an annotation. As a label, a new address would make every alert a new one.
  alert_relabel_configs:
    - action: labeldrop
      regex: crawlsight_url
  alertmanagers:
    - static_configs:
        - targets: ["127.0.0.1:9093"]

scrape_configs:
  - job_name: crawlsight
    static_configs:
      # The admin listener of each replica, never a load balancer in front of them.
      - targets: ["127.0.0.1:9464"]
