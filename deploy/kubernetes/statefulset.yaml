# A StatefulSet, for a name that `grader` can give and a store that outlives the pod.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: crawlsight
spec:
  replicas: 2
  serviceName: crawlsight-admin
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: crawlsight }
  template:
    metadata:
      labels: { app.kubernetes.io/name: crawlsight }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause below, and then timeouts.shutdown.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: crawlsight }
      containers:
        - name: crawlsight
          image: crawlsight
          args: [serve, --config, /etc/crawlsight/crawlsight.toml]
          env:
            # The replicas also know each other's fetches by it.
            - name: CRAWLSIGHT_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: crawlsight, key: admin-token, optional: true }
            # Only for settings with a [store] url.
            - name: CRAWLSIGHT_STORE_PASSWORD
              valueFrom:
                secretKeyRef: { name: crawlsight, key: store-password, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: admin, containerPort: 9464 }
          readinessProbe:
            httpGet: { path: /readyz, port: admin }
            periodSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: admin }
            timeoutSeconds: 5
          lifecycle:
            preStop:
              # Connections keep coming until every node has heard that the pod is going.
              exec: { command: [sleep, "5"] }
          resources:
            requests: { cpu: 250m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            # The whole folder: a file mounted by subPath is never updated.
            - { name: settings, mountPath: /etc/crawlsight, readOnly: true }
            - { name: data, mountPath: /var/lib/crawlsight }
      volumes:
        - name: settings
          configMap: { name: crawlsight }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: crawlsight
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: crawlsight }
