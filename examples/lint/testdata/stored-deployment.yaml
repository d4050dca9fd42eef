apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "4"
    meta.helm.sh/release-name: APP_NAME
    meta.helm.sh/release-namespace: shop
  creationTimestamp: "2026-03-01T10:00:00Z"
  generation: 4
  labels: &labels
    app.kubernetes.io/component: server
    app.kubernetes.io/instance: prod
    app.kubernetes.io/managed-by: Helm
    app.kubernetes.io/name: APP_NAME
  name: APP_NAME
  namespace: shop
  resourceVersion: "1234567"
  uid: 6f1c1f0e-8a0b-4c55-9d0e-0123456789ab
spec:
  progressDeadlineSeconds: 600
  replicas: 3
  revisionHistoryLimit: 10
  selector: {matchLabels: *labels}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}
  template:
    metadata: {labels: *labels}
    spec:
      containers:
      - &container
        name: app
        image: registry.example.com/APP_NAME:2.4.1
        imagePullPolicy: IfNotPresent
        args: ["--listen=:8080", "--config=/config/app.toml"]
        env:
        - {name: LOG_LEVEL, value: info}
        - {name: POD_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        ports: [{name: http, containerPort: 8080, protocol: TCP}]
        livenessProbe: &probe
          {httpGet: {path: /ready, port: http, scheme: HTTP}, failureThreshold: 3, periodSeconds: 10, successThreshold: 1, timeoutSeconds: 1}
        readinessProbe: *probe
        resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 256Mi}}
        securityContext: {runAsNonRoot: true, readOnlyRootFilesystem: true}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts: [{name: config, mountPath: /config}]
      - {<<: *container, name: sidecar}
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      serviceAccountName: APP_NAME
      terminationGracePeriodSeconds: 30
      volumes: [{name: config, configMap: {name: APP_NAME, defaultMode: 420}}]
status:
  availableReplicas: 3
  conditions:
  - {type: Available, status: "True", reason: MinimumReplicasAvailable, lastTransitionTime: "2026-03-01T10:00:09Z", lastUpdateTime: "2026-03-01T10:00:09Z"}
  - {type: Progressing, status: "True", reason: NewReplicaSetAvailable, lastTransitionTime: "2026-03-01T10:00:00Z", lastUpdateTime: "2026-03-01T10:00:09Z"}
  observedGeneration: 4
  readyReplicas: 3
  replicas: 3
  updatedReplicas: 3
