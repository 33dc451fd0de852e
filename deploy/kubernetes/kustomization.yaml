# houle provision deploy/kubernetes/secrets --postgres postgres:5432 --nats nats:4222
# kubectl apply --kustomize deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: houle

resources: [namespace.yaml, stores.yaml, services.yaml, workers.yaml, network.yaml]

# Point these at where you pushed deploy/Dockerfile's two targets.
images:
  - {name: houle-server, newName: houle-server, newTag: latest}
  - {name: houle-worker, newName: houle-worker, newTag: latest}

configMapGenerator:
  - name: houle
    literals:
      - HOULE_GATEWAY_ADDR=gateway:7400
      - HOULE_PLANNER_ADDR=planner:7401
      - HOULE_MEMORY_ADDR=memory:7402
      - HOULE_SESSION_RUNNER_ADDR=session-runner:7403
      - HOULE_EXECUTOR_ADDR=executor:7404
      - HOULE_SCHEDULER_ADDR=scheduler:7405
      - HOULE_HUB_ADDR=executor:7406
      - HOULE_METRICS_ADDR=:9464
      - HOULE_LOG_FORMAT=json
      - XDG_CACHE_HOME=/var/lib/houle/cache

secretGenerator:
  - {name: services, envs: [secrets/services/houle.env]}
  - {name: worker, envs: [secrets/worker/houle.env]}
  - {name: postgres, files: [secrets/postgres/password]}
  - {name: nats, files: [secrets/nats/nats.conf]}

patches:
  - path: contained.yaml
    target: {kind: Deployment|StatefulSet}
  - path: houle.yaml
    target: {kind: Deployment|StatefulSet, labelSelector: "houle/tier in (service, worker)"}
  - path: service.yaml
    target: {kind: Deployment, labelSelector: houle/tier=service}
