# Read from kedacore/keda at 8b4f083ca, after v2.20.1.
customKinds:
- group: keda.sh
  kind: ScaledObject
  resource: scaledobjects
  autoscaler:
    targetRefPath: spec.scaleTargetRef
    minReplicasPath: spec.minReplicaCount
    maxReplicasPath: spec.maxReplicaCount
    defaultMinReplicas: 0
    defaultMaxReplicas: 100
