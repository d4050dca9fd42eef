# A starting point. Set `action: warn` on a rule to see what it would deny.
rules:
- name: workloads
  match:
    excludedNamespaces: [kube-system]
  replicas:
    ranges: [{min_replicas: 0, max_replicas: 50}]
  antiAffinity: {}
- name: storage
  match:
    excludedNamespaces: [kube-system]
  storage:
    deniedStorageClasses: [fast]
    fallbackStorageClass: standard
- name: cluster
  controlPlane: {}
  crdShadow: {}
