apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata:
  name: shop-control-plane
  namespace: clusters
  labels: {cluster.x-k8s.io/cluster-name: shop}
spec:
  replicas: 3
  version: v1.34.3
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DockerMachineTemplate, name: shop-control-plane}
  rollout:
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}
  kubeadmConfigSpec:
    clusterConfiguration:
      apiServer:
        certSANs: [localhost, api.shop.example.com]
        extraArgs: [{name: audit-log-maxage, value: "30"}, {name: profiling, value: "false"}]
      etcd:
        local: {dataDir: /var/lib/etcd}
    initConfiguration:
      nodeRegistration:
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
    joinConfiguration:
      nodeRegistration:
        kubeletExtraArgs: [{name: cloud-provider, value: external}]
    preKubeadmCommands: [swapoff -a, systemctl restart containerd]
