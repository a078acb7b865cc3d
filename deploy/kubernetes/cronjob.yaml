# One run a day. Apply it with config.yaml.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: payrecon
spec:
  # UTC has no hour that is skipped or repeated.
  schedule: "0 5 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      # Longer than three tries of payrecon's own deadline, which can say why it gave up.
      activeDeadlineSeconds: 12000
      podFailurePolicy:
        rules:
          # Exit code 2 is a bad configuration, which another try cannot mend.
          - action: FailJob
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
              args: [run]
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
