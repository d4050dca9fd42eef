# Read from strimzi/strimzi-kafka-operator at 8541da1e33, before 1.3.0.
customKinds:
# There are no affinity paths: a pool inherits the pod template of its Kafka.
- group: kafka.strimzi.io
  kind: KafkaNodePool
  resource: kafkanodepools
  controllers: ["system:serviceaccount:myproject:strimzi-cluster-operator"]
  replicasPath: spec.replicas
  storageClassPaths: [spec.storage.class]
  components:
  - path: spec.storage.volumes[*]
    keyPath: id
    storageClassPaths: [class]
- group: kafka.strimzi.io
  kind: KafkaConnect
  resource: kafkaconnects
  controllers: ["system:serviceaccount:myproject:strimzi-cluster-operator"]
  replicasPath: spec.replicas
  defaultReplicas: 3 # v1beta2, in earlier releases. In v1 the field is required.
  affinityPath: spec.template.pod.affinity
  topologySpreadConstraintsPath: spec.template.pod.topologySpreadConstraints
  podLabelsPath: spec.template.pod.metadata.labels
  generatedLabels:
    strimzi.io/cluster: "{name}"
    strimzi.io/component-type: kafka-connect
    strimzi.io/kind: KafkaConnect
    strimzi.io/name: "{name}-connect"
    "*": "*" # The pods also inherit the labels of the KafkaConnect.
