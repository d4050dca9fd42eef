# Read from cloudnative-pg/cloudnative-pg at a95a534db, after v1.30.0.
#
# There are no affinity paths: spec.affinity is the operator's own type, from which it generates a term.
customKinds:
- group: postgresql.cnpg.io
  kind: Cluster
  resource: clusters
  controllers: ["system:serviceaccount:cnpg-system:cnpg-manager"]
  replicasPath: spec.instances
  storageClassPaths:
  - spec.storage.storageClass
  - spec.storage.pvcTemplate.storageClassName
  - spec.walStorage.storageClass
  - spec.walStorage.pvcTemplate.storageClassName
  - spec.ephemeralVolumeSource.volumeClaimTemplate.spec.storageClassName
  components:
  - path: spec.tablespaces[*]
    keyPath: name
    storageClassPaths: [storage.storageClass, storage.pvcTemplate.storageClassName]
