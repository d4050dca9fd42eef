# Every key of the first format. Users store such files, so this one must never change.
rules:
- name: platform
  match:
    namespaces: ["team-*"]
    excludedNamespaces: [team-sandbox]
    kinds: [Deployment.apps, Rollout.argoproj.io]
    excludedUsers: [break-glass]
    excludedGroups: [admins]
  action: deny
  warnOnly: [replicasEvenWithStackedEtcd]
  replicas: {ranges: [{min_replicas: 1, max_replicas: 4}, {max_replicas: 0}]}
  controlPlane: {}
  antiAffinity: {minReplicas: 3, topologyKeys: [topology.kubernetes.io/zone], required: true}
  storage: {deniedStorageClasses: [fast, ""], fallbackStorageClass: cheap}
  crdShadow: {kubernetesVersion: "1.30"}
- action: warn
  storage: {allowedStorageClasses: [cheap], mustExist: true, requireClass: true}
customKinds:
- group: argoproj.io
  kind: Rollout
  resource: rollouts
  replicasPath: spec.replicas
  podTemplatePath: spec.template
  claimTemplatesPath: spec.volumeClaimTemplates
  controllers: ["system:serviceaccount:argo-rollouts:argo-rollouts"]
