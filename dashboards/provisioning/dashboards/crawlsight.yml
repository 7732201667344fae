apiVersion: 1

providers:
  - name: crawlsight
    folder: crawlsight
    type: file
    options:
      path: /etc/grafana/crawlsight
