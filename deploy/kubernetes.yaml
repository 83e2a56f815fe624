# An agent with memgrpc as its sidecar, for Kubernetes 1.29 or later. Replace the two images.
# Each replica has a volume, and so a memory, of its own.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: agent
spec:
  serviceName: agent
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: agent
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      automountServiceAccountToken: false
      # For the agent to stop, and after it memgrpc, which drains for up to 20 seconds.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Or every start would open the private data folder to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: memgrpc
          image: registry.example.com/memgrpc:VERSION
          restartPolicy: Always  # makes it a sidecar: up before the agent, and stopped after it
          args:
            - serve
            - --listen=127.0.0.1:50051  # the pod's loopback, which no other pod reaches
            - --metrics=0.0.0.0:9464  # the kubelet probes the pod's address
            - --embedding-threads=2  # the default counts the node's cores
            - --index-cache-bytes=536870912
          ports:
            - name: memgrpc-metrics
              containerPort: 9464
          startupProbe:
            httpGet: {path: /readyz, port: 9464}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: 9464}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: 9464}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: memory
              mountPath: /var/lib/memgrpc
      containers:
        - name: agent
          image: registry.example.com/agent:VERSION
          env:
            - name: MEMGRPC_ADDRESS
              value: 127.0.0.1:50051
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
  volumeClaimTemplates:
    - metadata:
        name: memory
      spec:
        # Block storage: the store is not safe on NFS or another network file system.
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: 10Gi
