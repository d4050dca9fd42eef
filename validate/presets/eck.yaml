# Read from elastic/cloud-on-k8s at 7b93383d8, before 3.6.0.
customKinds:
- group: elasticsearch.k8s.elastic.co
  kind: Elasticsearch
  resource: elasticsearches
  controllers: ["system:serviceaccount:elastic-system:elastic-operator"]
  components:
  - path: spec.nodeSets[*]
    keyPath: name
    replicasPath: count
    replicasOptional: true # An ElasticsearchAutoscaler fills in an omitted count.
    podTemplatePath: podTemplate
    controllerKind: StatefulSet
    defaultAntiAffinity: true
    spreadOverridePaths: [zoneAwareness] # The operator adds a zone constraint.
    generatedLabels:
      common.k8s.elastic.co/type: elasticsearch
      elasticsearch.k8s.elastic.co/cluster-name: "{name}"
      elasticsearch.k8s.elastic.co/statefulset-name: "{name}-es-{key}"
      elasticsearch.k8s.elastic.co/http-scheme: "*"
      elasticsearch.k8s.elastic.co/version: "*"
      elasticsearch.k8s.elastic.co/node-data: "*"
      elasticsearch.k8s.elastic.co/node-data_cold: "*"
      elasticsearch.k8s.elastic.co/node-data_content: "*"
      elasticsearch.k8s.elastic.co/node-data_frozen: "*"
      elasticsearch.k8s.elastic.co/node-data_hot: "*"
      elasticsearch.k8s.elastic.co/node-data_warm: "*"
      elasticsearch.k8s.elastic.co/node-ingest: "*"
      elasticsearch.k8s.elastic.co/node-master: "*"
      elasticsearch.k8s.elastic.co/node-ml: "*"
      elasticsearch.k8s.elastic.co/node-remote_cluster_client: "*"
      elasticsearch.k8s.elastic.co/node-transform: "*"
      elasticsearch.k8s.elastic.co/node-voting_only: "*"
  # A component of its own, because the template's ephemeral volumes can change.
  - path: spec.nodeSets[*]
    keyPath: name
    claimTemplatesPath: volumeClaimTemplates
    immutableStorage: true
- group: kibana.k8s.elastic.co
  kind: Kibana
  resource: kibanas
  controllers: ["system:serviceaccount:elastic-system:elastic-operator"]
  replicasPath: spec.count
  defaultReplicas: 0
  podTemplatePath: spec.podTemplate
  controllerKind: Deployment
  generatedLabels:
    common.k8s.elastic.co/type: kibana
    kibana.k8s.elastic.co/name: "{name}"
    kibana.k8s.elastic.co/version: "*"
