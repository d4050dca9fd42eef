# Read from prometheus-operator/prometheus-operator at 6adcebc50, after v0.93.0.
#
# With additionalLabelSelectors, the operator fills in the selector of a spread constraint.
customKinds:
- group: monitoring.coreos.com
  kind: Prometheus
  resource: prometheuses
  controllers: ["system:serviceaccount:default:prometheus-operator"]
  replicasPath: spec.replicas
  scaleReplicasPath: spec.shards
  affinityPath: spec.affinity
  topologySpreadConstraintsPath: spec.topologySpreadConstraints
  nodeSelectorPath: spec.nodeSelector
  podLabelsPath: spec.podMetadata.labels
  controllerKind: StatefulSet
  spreadOverridePaths: ["spec.topologySpreadConstraints[*].additionalLabelSelectors"]
  generatedLabels:
    prometheus: "{name}"
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: prometheus
    app.kubernetes.io/version: "*"
    operator.prometheus.io/name: "{name}"
    operator.prometheus.io/shard: "*"
  storageClassPaths:
  - spec.storage.volumeClaimTemplate.spec.storageClassName
  - spec.storage.ephemeral.volumeClaimTemplate.spec.storageClassName
  components:
  - path: spec.volumes[*]
    keyPath: name
    storageClassPaths: [ephemeral.volumeClaimTemplate.spec.storageClassName]
- group: monitoring.coreos.com
  kind: PrometheusAgent
  resource: prometheusagents
  controllers: ["system:serviceaccount:default:prometheus-operator"]
  replicasPath: spec.replicas
  replicasOptional: true # DaemonSet mode forbids spec.replicas.
  scaleReplicasPath: spec.shards
  affinityPath: spec.affinity
  topologySpreadConstraintsPath: spec.topologySpreadConstraints
  nodeSelectorPath: spec.nodeSelector
  podLabelsPath: spec.podMetadata.labels
  controllerKind: StatefulSet
  spreadOverridePaths: ["spec.topologySpreadConstraints[*].additionalLabelSelectors"]
  generatedLabels:
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: prometheus-agent
    app.kubernetes.io/version: "*"
    operator.prometheus.io/name: "{name}"
    operator.prometheus.io/shard: "*"
  storageClassPaths:
  - spec.storage.volumeClaimTemplate.spec.storageClassName
  - spec.storage.ephemeral.volumeClaimTemplate.spec.storageClassName
  components:
  - path: spec.volumes[*]
    keyPath: name
    storageClassPaths: [ephemeral.volumeClaimTemplate.spec.storageClassName]
- group: monitoring.coreos.com
  kind: Alertmanager
  resource: alertmanagers
  controllers: ["system:serviceaccount:default:prometheus-operator"]
  replicasPath: spec.replicas
  affinityPath: spec.affinity
  topologySpreadConstraintsPath: spec.topologySpreadConstraints
  nodeSelectorPath: spec.nodeSelector
  podLabelsPath: spec.podMetadata.labels
  controllerKind: StatefulSet
  generatedLabels:
    alertmanager: "{name}"
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: alertmanager
    app.kubernetes.io/version: "*"
  storageClassPaths:
  - spec.storage.volumeClaimTemplate.spec.storageClassName
  - spec.storage.ephemeral.volumeClaimTemplate.spec.storageClassName
  components:
  - path: spec.volumes[*]
    keyPath: name
    storageClassPaths: [ephemeral.volumeClaimTemplate.spec.storageClassName]
- group: monitoring.coreos.com
  kind: ThanosRuler
  resource: thanosrulers
  controllers: ["system:serviceaccount:default:prometheus-operator"]
  replicasPath: spec.replicas
  affinityPath: spec.affinity
  topologySpreadConstraintsPath: spec.topologySpreadConstraints
  nodeSelectorPath: spec.nodeSelector
  podLabelsPath: spec.podMetadata.labels
  controllerKind: StatefulSet
  generatedLabels:
    thanos-ruler: "{name}"
    app.kubernetes.io/instance: "{name}"
    app.kubernetes.io/managed-by: prometheus-operator
    app.kubernetes.io/name: thanos-ruler
    app.kubernetes.io/version: "*"
  storageClassPaths:
  - spec.storage.volumeClaimTemplate.spec.storageClassName
  - spec.storage.ephemeral.volumeClaimTemplate.spec.storageClassName
  components:
  - path: spec.volumes[*]
    keyPath: name
    storageClassPaths: [ephemeral.volumeClaimTemplate.spec.storageClassName]
