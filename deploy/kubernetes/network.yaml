# Nothing reaches a pod unless a policy here allows it. Add one for your Prometheus, on port 9464.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: from-services}
spec:
  podSelector: {}
  ingress:
    - from: [{podSelector: {matchLabels: {houle/tier: service}}}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: from-workers}
spec:
  podSelector: {matchExpressions: [{key: app, operator: In, values: [session-runner, executor, nats]}]}
  ingress:
    - from: [{podSelector: {matchLabels: {houle/tier: worker}}}]
      ports: [{port: 7403}, {port: 7406}, {port: 4222}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: to-the-gateway}
spec:
  podSelector: {matchLabels: {app: gateway}}
  ingress:
    - ports: [{port: 7400}]
