# Read from argoproj/argo-rollouts at 9f8d111d8, after v1.10.0-rc1.
customKinds:
- group: argoproj.io
  kind: Rollout
  resource: rollouts
  controllers: ["system:serviceaccount:argo-rollouts:argo-rollouts"]
  replicasPath: spec.replicas
  maxSurgePaths:
  - spec.strategy.canary.maxSurge
  - spec.strategy.canary.steps[*].setCanaryScale.replicas
  - spec.strategy.canary.steps[*].experiment.templates[*].replicas
  - spec.strategy.blueGreen.previewReplicaCount
  podTemplatePath: spec.template
  templateRefPath: spec.workloadRef
  generatedLabels:
    rollouts-pod-template-hash: "*"
- group: argoproj.io
  kind: Experiment
  resource: experiments
  controllers: ["system:serviceaccount:argo-rollouts:argo-rollouts"]
  components:
  # The pods are temporary, so no minimum applies. The template is declared for its ephemeral volumes.
  - path: spec.templates[*]
    keyPath: name
    maxSurgePaths: [replicas]
    podTemplatePath: template
