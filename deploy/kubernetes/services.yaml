apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, labels: {houle/tier: service}}
spec:
  replicas: 2
  selector: {matchLabels: {app: gateway}}
  template:
    metadata: {labels: {app: gateway, houle/tier: service}}
    spec:
      containers:
        - name: gateway
          args: [serve, gateway, --listen, ":7400"]
---
apiVersion: v1
kind: Service
metadata: {name: gateway}
spec:
  selector: {app: gateway}
  ports: [{name: api, port: 7400}]
  sessionAffinity: ClientIP # MCP clients of older versions keep a session on one replica
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: planner, labels: {houle/tier: service}}
spec:
  replicas: 2
  selector: {matchLabels: {app: planner}}
  template:
    metadata: {labels: {app: planner, houle/tier: service}}
    spec:
      containers:
        - name: planner
          args: [serve, planner, --listen, ":7401"]
---
apiVersion: v1
kind: Service
metadata: {name: planner}
spec:
  selector: {app: planner}
  ports: [{name: api, port: 7401}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: memory, labels: {houle/tier: service}}
spec:
  replicas: 2
  selector: {matchLabels: {app: memory}}
  template:
    metadata: {labels: {app: memory, houle/tier: service}}
    spec:
      containers:
        - name: memory
          args: [serve, memory, --listen, ":7402"]
---
apiVersion: v1
kind: Service
metadata: {name: memory}
spec:
  selector: {app: memory}
  ports: [{name: api, port: 7402}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: scheduler, labels: {houle/tier: service}}
spec:
  replicas: 2
  selector: {matchLabels: {app: scheduler}}
  template:
    metadata: {labels: {app: scheduler, houle/tier: service}}
    spec:
      containers:
        - name: scheduler
          args: [serve, scheduler, --listen, ":7405"]
---
apiVersion: v1
kind: Service
metadata: {name: scheduler}
spec:
  selector: {app: scheduler}
  ports: [{name: api, port: 7405}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: session-runner, labels: {houle/tier: service}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: session-runner}}
  template:
    metadata: {labels: {app: session-runner, houle/tier: service, houle/volume: state}}
    spec:
      containers:
        - name: session-runner
          args: [serve, session-runner, --listen, ":7403"]
          env: [{name: HOULE_MAX_SESSIONS, value: "0"}, {name: HOULE_MAX_CHECKS, value: "0"}]
          volumeMounts: [{name: state, mountPath: /var/lib/houle}]
      volumes: [{name: state, persistentVolumeClaim: {claimName: state}}]
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {houle/volume: state}}}
---
apiVersion: v1
kind: Service
metadata: {name: session-runner}
spec:
  selector: {app: session-runner}
  ports: [{name: api, port: 7403}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: executor, labels: {houle/tier: service}}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: {app: executor}}
  template:
    metadata: {labels: {app: executor, houle/tier: service, houle/volume: state}}
    spec:
      containers:
        - name: executor
          args: [serve, executor, --listen, ":7404"]
          volumeMounts: [{name: state, mountPath: /var/lib/houle}]
      volumes: [{name: state, persistentVolumeClaim: {claimName: state}}]
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {houle/volume: state}}}
---
apiVersion: v1
kind: Service
metadata: {name: executor}
spec:
  selector: {app: executor}
  ports: [{name: api, port: 7404}, {name: hub, port: 7406}]
---
# The hubs and the key to the stored secrets. Its two pods share a node, so that `houle backup` sees both.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: state}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}
