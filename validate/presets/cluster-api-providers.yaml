# Read from rancher/cluster-api-provider-rke2 at c8a3286, after v0.25.0;
# siderolabs/cluster-api-control-plane-provider-talos at v0.5.12; and k3s-io/cluster-api-k3s at 7ed944f, after v0.3.1.
#
# There are no controllers: the providers create Machines, which no check validates, so they need no exemption.
customKinds:
- group: controlplane.cluster.x-k8s.io
  kind: RKE2ControlPlane
  resource: rke2controlplanes
  replicasPath: spec.replicas
  maxSurgePaths: [spec.rolloutStrategy.rollingUpdate.maxSurge]
  controlPlane:
    externalEtcdPath: spec.serverConfig.externalDatastoreSecret
- group: controlplane.cluster.x-k8s.io
  kind: TalosControlPlane
  resource: taloscontrolplanes
  replicasPath: spec.replicas
  maxSurgePaths: [spec.rolloutStrategy.rollingUpdate.maxSurge]
  controlPlane: {}
- group: controlplane.cluster.x-k8s.io
  kind: KThreesControlPlane
  resource: kthreescontrolplanes
  replicasPath: spec.replicas
  controlPlane: {}
