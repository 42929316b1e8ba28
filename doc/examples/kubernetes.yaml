# Three daemons, and three Sentinels that choose the primary among them. Put the image where your
# cluster can pull it, name it under `image:` below, and then:
#
#   kubectl create secret generic memcounter --from-literal=password="$(openssl rand -hex 24)"
#   kubectl apply -f kubernetes.yaml
#
# Clients in the same namespace ask sentinel:26379 for the primary called `counters`. The daemons and
# the Sentinels take the same password. doc/replication.md explains the rest.
apiVersion: v1
kind: Service
metadata:
  name: memcounter
spec:
  clusterIP: None
  # The members must find each other before they are ready.
  publishNotReadyAddresses: true
  selector: {app: memcounter}
  ports:
    - {name: native, port: 11711}
    - {name: redis, port: 6379}
    - {name: metrics, port: 11712}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: memcounter
spec:
  serviceName: memcounter
  replicas: 3
  # A new set takes writes only once all its members have been up.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: memcounter}
  template:
    metadata:
      labels: {app: memcounter}
    spec:
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        fsGroup: 11711
        fsGroupChangePolicy: OnRootMismatch
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: memcounter}
      containers:
        - name: memcounter
          image: memcounter:3.0.0
          args:
            - --peers=memcounter-0.memcounter:6379,memcounter-1.memcounter:6379,memcounter-2.memcounter:6379
            - --announce=$(POD).memcounter:6379
            - --metrics=0.0.0.0:11712
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: MEMCOUNTER_PASSWORD
              valueFrom:
                secretKeyRef: {name: memcounter, key: password}
          # --max-memory follows from the limit.
          resources:
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          # There is no liveness probe: loading takes as long as the data needs, and Sentinel
          # replaces a primary that hangs.
          readinessProbe:
            httpGet: {path: /health, port: 11712}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 4Gi}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: memcounter
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: memcounter}
---
apiVersion: v1
kind: Service
metadata:
  name: sentinel
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app: sentinel}
  ports:
    - {name: sentinel, port: 26379}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sentinel
spec:
  serviceName: sentinel
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: sentinel}
  template:
    metadata:
      labels: {app: sentinel}
    spec:
      securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: sentinel}
      containers:
        - name: sentinel
          image: redis:7.0
          workingDir: /data
          # Sentinel keeps what it learns in its file, so that is written only once. It exits if a
          # name does not resolve yet, and is then started again.
          command:
            - sh
            - -c
            - |
              umask 077
              [ -s sentinel.conf ] || cat >sentinel.conf <<END
              requirepass "$PASSWORD"
              sentinel resolve-hostnames yes
              sentinel announce-hostnames yes
              sentinel announce-ip $POD.sentinel
              sentinel monitor counters memcounter-0.memcounter 6379 2
              sentinel auth-pass counters "$PASSWORD"
              sentinel down-after-milliseconds counters 6000
              sentinel failover-timeout counters 10000
              END
              exec redis-server sentinel.conf --sentinel
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: memcounter, key: password}
          readinessProbe:
            tcpSocket: {port: 26379}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 100Mi}
