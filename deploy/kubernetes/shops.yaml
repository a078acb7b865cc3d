# Many shops on one store: each pod of an Indexed Job runs the configuration with its number.
# A shop's records are filed under its `name`, so the numbers may change.
apiVersion: v1
kind: ConfigMap
metadata:
  name: payrecon-shops
data:
  shop-0.yaml: |
    name: books
    store: ${PAYRECON_DATABASE_URL}
    orders:
      database: ${BOOKS_DATABASE_URL}
      query: SELECT number AS order_id, state AS status, total AS amount, currency, created_at, updated_at FROM orders
      statuses: {paid: succeeded, awaiting_payment: pending, cancelled: canceled}
    providers:
      stripe: {type: stripe, api_key: "${BOOKS_STRIPE_API_KEY}"}
    slack: {token: "${SLACK_TOKEN}", channel: "#payments"}
  shop-1.yaml: |
    name: toys
    store: ${PAYRECON_DATABASE_URL}
    orders:
      database: ${TOYS_DATABASE_URL}
      query: SELECT number AS order_id, state AS status, total AS amount, currency, created_at, updated_at FROM orders
      statuses: {paid: succeeded, awaiting_payment: pending, cancelled: canceled}
    providers:
      stripe: {type: stripe, api_key: "${TOYS_STRIPE_API_KEY}"}
    slack: {token: "${SLACK_TOKEN}", channel: "#payments"}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: payrecon-shops
spec:
  # UTC has no hour that is skipped or repeated.
  schedule: "0 5 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      completionMode: Indexed
      completions: 2 # the number of shops
      parallelism: 2
      # One shop's failure does not stop the others.
      backoffLimitPerIndex: 2
      activeDeadlineSeconds: 72000
      podFailurePolicy:
        rules:
          # Exit code 2 is a bad configuration, which another try cannot mend.
          - action: FailIndex
            onExitCodes: {operator: In, values: [2]}
          - action: Ignore
            onPodConditions: [{type: DisruptionTarget}]
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
          containers:
            - name: payrecon
              image: registry.example/payrecon:1.0.0
              args: [run, --config, "/etc/payrecon/shop-$(SHOP).yaml"]
              env:
                - name: SHOP
                  valueFrom:
                    fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
              envFrom:
                - secretRef: {name: payrecon-shops}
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
            - {name: config, configMap: {name: payrecon-shops}}
            - {name: tmp, emptyDir: {}}
