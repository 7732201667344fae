# kubectl apply -k deploy/kubernetes
resources:
  - statefulset.yaml
  - services.yaml

configMapGenerator:
  - name: crawlsight
    files: [crawlsight.toml]
    options:
      # Running pods reload a changed file, so the name must stay.
      disableNameSuffixHash: true

images:
  # No image is published: build the Dockerfile, and push it to a registry of yours.
  - name: crawlsight
    newName: registry.example/crawlsight
    newTag: 0.1.0
