apiVersion: apps/v1
kind: StatefulSet
metadata: {name: postgres}
spec:
  serviceName: postgres
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres, houle/tier: store}}
    spec:
      containers:
        - name: postgres
          image: postgres:17-bookworm
          args: [postgres, -c, max_connections=200]
          env:
            - {name: POSTGRES_USER, value: houle}
            - {name: POSTGRES_DB, value: houle}
            - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: postgres, key: password}}}
            - {name: PGDATA, value: /var/lib/postgresql/data/houle}
          readinessProbe: {exec: {command: [pg_isready, --host, 127.0.0.1, --username, houle]}}
          resources: {requests: {cpu: 500m, memory: 1Gi}}
          volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data}, {name: sockets, mountPath: /var/run/postgresql}]
      volumes: [{name: sockets, emptyDir: {}}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
---
apiVersion: v1
kind: Service
metadata: {name: postgres}
spec:
  selector: {app: postgres}
  ports: [{port: 5432}]
---
# Its storage may go with its pod: Postgres is the record.
apiVersion: apps/v1
kind: Deployment
metadata: {name: nats}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: nats}}
  template:
    metadata: {labels: {app: nats, houle/tier: store}}
    spec:
      containers:
        - name: nats
          image: nats:2.12-alpine
          args: [nats-server, --config, /secrets/nats/nats.conf, --store_dir, /data]
          readinessProbe: {tcpSocket: {port: 4222}}
          resources: {requests: {cpu: 100m, memory: 256Mi}}
          volumeMounts: [{name: config, mountPath: /secrets/nats}, {name: data, mountPath: /data}]
      volumes: [{name: config, secret: {secretName: nats}}, {name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: nats}
spec:
  selector: {app: nats}
  ports: [{port: 4222}]
