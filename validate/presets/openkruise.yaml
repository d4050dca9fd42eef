# Read from openkruise/kruise at 07169cfac.
customKinds:
- group: apps.kruise.io
  kind: CloneSet
  resource: clonesets
  controllers: ["system:serviceaccount:kruise-system:kruise-manager"]
  replicasPath: spec.replicas
  maxSurgePaths:
  - spec.updateStrategy.maxSurge # v1alpha1
  - spec.updateStrategy.rollingUpdate.maxSurge # v1beta1
  podTemplatePath: spec.template
  generatedLabels:
    controller-revision-hash: "*"
    pod-template-hash: "*"
    lifecycle.apps.kruise.io/state: "*"
  claimTemplatesPath: spec.volumeClaimTemplates
- group: apps.kruise.io
  kind: StatefulSet
  resource: statefulsets
  controllers: ["system:serviceaccount:kruise-system:kruise-manager"]
  replicasPath: spec.replicas
  podTemplatePath: spec.template
  controllerKind: StatefulSet
  generatedLabels:
    lifecycle.apps.kruise.io/state: "*"
  claimTemplatesPath: spec.volumeClaimTemplates
