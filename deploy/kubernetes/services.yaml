# Point your Ingress here, in place of the site's own Service.
apiVersion: v1
kind: Service
metadata:
  name: crawlsight
spec:
  selector: { app.kubernetes.io/name: crawlsight }
  ports:
    - { name: http, port: 80, targetPort: http }
---
# Headless, so that Prometheus scrapes each replica.
apiVersion: v1
kind: Service
metadata:
  name: crawlsight-admin
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: crawlsight }
  ports:
    - { name: admin, port: 9464, targetPort: admin }
---
# Keeps the admin listener for the namespace that Prometheus runs in.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: crawlsight
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: crawlsight }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: http }]
    - ports: [{ port: admin }]
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
