# A worker that is stopped hands its sessions' work over first, and their tasks go on elsewhere.
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, labels: {houle/tier: worker}}
spec:
  selector: {matchLabels: {app: worker}}
  template:
    metadata: {labels: {app: worker, houle/tier: worker}}
    spec:
      containers:
        - name: worker
          image: houle-worker
          args: [worker]
          envFrom: [{configMapRef: {name: houle}}, {secretRef: {name: worker}}]
          env: [{name: HOULE_MAX_SESSIONS, value: "8"}, {name: HOULE_MAX_CHECKS, value: "2"}]
          resources: {requests: {cpu: "2", memory: 4Gi}, limits: {memory: 16Gi}}
          volumeMounts: [{name: workspaces, mountPath: /var/lib/houle}]
      volumes: [{name: workspaces, emptyDir: {}}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: worker}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: worker}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 1800} # a session that waits for its model uses no processor
