# Read from rabbitmq/cluster-operator at 06cda8e8, after v2.22.3.
#
# There are no affinity paths: the operator merges spec.affinity, its own zone constraint and the override's template.
customKinds:
- group: rabbitmq.com
  kind: RabbitmqCluster
  resource: rabbitmqclusters
  controllers: ["system:serviceaccount:rabbitmq-system:rabbitmq-cluster-operator"]
  replicasPath: spec.replicas
  storageClassPaths: [spec.persistence.storageClassName]
  components:
  - path: spec.override.statefulSet.spec
    replicasPath: replicas
    replicasOptional: true
    claimTemplatesPath: volumeClaimTemplates
  - path: spec.override.statefulSet.spec.template.spec.volumes[*]
    keyPath: name
    storageClassPaths: [ephemeral.volumeClaimTemplate.spec.storageClassName]
