# Added to the gateway and the five services.
- {op: add, path: /spec/template/spec/containers/0/image, value: houle-server}
- op: add
  path: /spec/template/spec/containers/0/envFrom
  value: [{configMapRef: {name: houle}}, {secretRef: {name: services}}]
- op: add
  path: /spec/template/spec/containers/0/resources
  value: {requests: {cpu: 100m, memory: 256Mi}}
