rules:
- name: platform
  replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}
  antiAffinity: {}
  storage: {deniedStorageClasses: [fast]}
  warnOnly: [replicasOutOfRange]
