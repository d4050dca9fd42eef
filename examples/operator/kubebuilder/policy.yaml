customKinds:
- group: db.example.com
  kind: Database
  resource: databases
  replicasPath: spec.members
  podTemplatePath: spec.pod
  claimTemplatesPath: spec.disks
  immutableStorage: true
rules:
- name: databases
  match: {kinds: [Database.db.example.com], excludedGroups: [db-admins]}
  replicas: {ranges: [{min_replicas: 1, max_replicas: 7}]}
  antiAffinity: {}
  storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}
  checks: {imageRegistry: {prefix: registry.example.com/}}
