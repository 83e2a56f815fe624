# Nodes over your PostgreSQL, behind a proxy that routes by user. Replace the image, and see
# docs/cluster.md for the Secret and the first token.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: memgrpc
spec:
  replicas: 3
  selector:
    matchLabels: {app.kubernetes.io/name: memgrpc}
  template:
    metadata:
      labels: {app.kubernetes.io/name: memgrpc}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: memgrpc
          image: registry.example.com/memgrpc:VERSION
          args: [serve, --listen=0.0.0.0:50051, --metrics=0.0.0.0:9464, --embedding-threads=2]
          env:
            - name: MEMGRPC_STORE
              valueFrom:
                secretKeyRef: {name: memgrpc, key: store}
          readinessProbe:
            httpGet: {path: /readyz, port: 9464}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 9464}
            initialDelaySeconds: 60
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: "2", memory: 2Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: caches, mountPath: /var/lib/memgrpc}
      volumes:
        - {name: caches, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: memgrpc-nodes
spec:
  clusterIP: None  # so that its name gives the proxy every ready node
  selector: {app.kubernetes.io/name: memgrpc}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: memgrpc-proxy
data:
  haproxy.cfg: |
    defaults
      mode http
      timeout connect 2s
      timeout client 1h
      timeout server 10m
      retries 3
      option redispatch 1
    resolvers system
      parse-resolv-conf
      accepted_payload_size 8192
    frontend memgrpc
      bind :50051 proto h2
      default_backend nodes
    backend nodes
      balance hdr(memgrpc-route)
      hash-type consistent
      default-server proto h2 check inter 1s fall 2 rise 2 resolvers system init-addr none
      server-template node 64 "memgrpc-nodes.${NAMESPACE}.svc.cluster.local:50051"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: memgrpc-proxy
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: memgrpc-proxy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: memgrpc-proxy}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: haproxy
          image: haproxy:2.8
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          readinessProbe:
            tcpSocket: {port: 50051}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /usr/local/etc/haproxy}
      volumes:
        - {name: config, configMap: {name: memgrpc-proxy}}
---
apiVersion: v1
kind: Service
metadata:
  name: memgrpc
spec:
  selector: {app.kubernetes.io/name: memgrpc-proxy}
  ports:
    - {name: grpc, port: 50051}
