# Schedules, review pages, metrics and the webhook inbox. Apply it with config.yaml.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payrecon
spec:
  # More are safe with a PostgreSQL store: each scheduled run is done by one of them. The inbox wants two.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/name: payrecon}
  template:
    metadata:
      labels: {app.kubernetes.io/name: payrecon}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: payrecon
          image: registry.example/payrecon:1.0.0
          args: [serve]
          ports:
            - {name: metrics, containerPort: 9090}
            - {name: inbox, containerPort: 8081}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
          envFrom:
            - secretRef: {name: payrecon}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/payrecon, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: payrecon}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: payrecon-metrics
  labels: {app.kubernetes.io/name: payrecon}
spec:
  selector: {app.kubernetes.io/name: payrecon}
  ports:
    - {name: metrics, port: 9090, targetPort: metrics}
---
# Answers once config.yaml has `inbox`. It is the only Service that the internet may reach, through an Ingress with TLS.
apiVersion: v1
kind: Service
metadata:
  name: payrecon-inbox
  labels: {app.kubernetes.io/name: payrecon}
spec:
  selector: {app.kubernetes.io/name: payrecon}
  ports:
    - {name: inbox, port: 8081, targetPort: inbox}
