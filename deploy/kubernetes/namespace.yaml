apiVersion: v1
kind: Namespace
metadata:
  name: houle
  labels:
    pod-security.kubernetes.io/enforce: restricted
