# Read from kubernetes-sigs/cluster-api at ae7ff047db, after v1.14.0-rc.0.
#
# An omitted count may be set by the cluster autoscaler, so each is optional.
customKinds:
- group: cluster.x-k8s.io
  kind: MachineDeployment
  resource: machinedeployments
  replicasPath: spec.replicas
  replicasOptional: true
  maxSurgePaths:
  - spec.strategy.rollingUpdate.maxSurge # v1beta1
  - spec.rollout.strategy.rollingUpdate.maxSurge # v1beta2
- group: cluster.x-k8s.io
  kind: MachinePool
  resource: machinepools
  replicasPath: spec.replicas
  replicasOptional: true
- group: cluster.x-k8s.io
  kind: Cluster
  resource: clusters
  components:
  - path: spec.topology.workers.machineDeployments[*]
    keyPath: name
    replicasPath: replicas
    replicasOptional: true
    maxSurgePaths:
    - strategy.rollingUpdate.maxSurge # v1beta1
    - rollout.strategy.rollingUpdate.maxSurge # v1beta2
  - path: spec.topology.workers.machinePools[*]
    keyPath: name
    replicasPath: replicas
    replicasOptional: true
