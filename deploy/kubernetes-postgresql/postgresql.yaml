# One server is enough to start with, since the replicas serve and alert while it is away.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: crawlsight-postgresql
spec:
  replicas: 1
  serviceName: crawlsight-postgresql
  selector:
    matchLabels: { app.kubernetes.io/name: crawlsight-postgresql }
  template:
    metadata:
      labels: { app.kubernetes.io/name: crawlsight-postgresql }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 999
        fsGroup: 999
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: postgresql
          image: postgres:17
          env:
            - { name: POSTGRES_USER, value: crawlsight }
            - { name: PGDATA, value: /var/lib/postgresql/data/cluster }
            - name: POSTGRES_PASSWORD
              valueFrom:
                secretKeyRef: { name: crawlsight, key: store-password }
          ports:
            - { name: postgresql, containerPort: 5432 }
          readinessProbe:
            exec: { command: [pg_isready, --host=127.0.0.1, --username=crawlsight] }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/postgresql/data }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 20Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: crawlsight-postgresql
spec:
  selector: { app.kubernetes.io/name: crawlsight-postgresql }
  ports:
    - { name: postgresql, port: 5432, targetPort: postgresql }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: crawlsight-postgresql
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: crawlsight-postgresql }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: postgresql }]
      from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: crawlsight }
