# Added to every pod that runs Houle.
- {op: add, path: /spec/template/spec/terminationGracePeriodSeconds, value: 40}
- op: add
  path: /spec/template/spec/containers/0/readinessProbe
  value: {httpGet: {path: /healthz, port: 9464}, periodSeconds: 5}
- op: add
  path: /spec/template/spec/containers/0/livenessProbe
  value: {httpGet: {path: /healthz, port: 9464}, initialDelaySeconds: 120, timeoutSeconds: 10}
- op: add
  path: /spec/template/metadata/annotations
  value: {prometheus.io/scrape: "true", prometheus.io/port: "9464"}
