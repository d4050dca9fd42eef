---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: $NAME
  namespace: shop
  labels:
    app.kubernetes.io/name: $NAME
    app.kubernetes.io/instance: prod
spec:
  replicas: 3
  selector:
    matchLabels:
      app.kubernetes.io/name: $NAME
      app.kubernetes.io/instance: prod
  template:
    metadata:
      labels:
        app.kubernetes.io/name: $NAME
        app.kubernetes.io/instance: prod
    spec:
      serviceAccountName: $NAME
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app.kubernetes.io/name: $SELECTED
                    app.kubernetes.io/instance: prod
      containers:
        - name: app
          image: "registry.example.com/$NAME:2.4.1"
          args: ["--listen=:8080", "--config=/config/app.toml"]
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: LOG_LEVEL
              value: info
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              memory: 256Mi
          readinessProbe:
            httpGet:
              path: /ready
              port: http
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
          volumeMounts:
            - name: config
              mountPath: /config
      volumes:
        - name: config
          configMap:
            name: $NAME
---
apiVersion: v1
kind: Service
metadata:
  name: $NAME
  namespace: shop
spec:
  selector:
    app.kubernetes.io/name: $NAME
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: $NAME
  namespace: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: $NAME
  namespace: shop
data:
  app.toml: |
    [server]
    read_timeout = "5s"
    write_timeout = "10s"

    [database]
    host = "orders-db"
    pool = 20
