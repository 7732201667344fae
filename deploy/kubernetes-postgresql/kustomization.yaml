# kubectl apply -k deploy/kubernetes-postgresql
resources:
  - ../kubernetes
  # Leave this out if you have a database, and name yours in crawlsight.toml.
  - postgresql.yaml

configMapGenerator:
  - name: crawlsight
    behavior: replace
    files: [crawlsight.toml]
    options:
      disableNameSuffixHash: true
