# Nothing pulls these images. The sandbox.deckhand.dev annotations tell the
# simulated nodes how each pod behaves.
apiVersion: v1
kind: Secret
metadata:
  name: db-creds
stringData: {DB_PASSWORD: first}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app: web}
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
      annotations:
        sandbox.deckhand.dev/log: |
          INFO listening on :8080
          INFO GET / 200 12ms
    spec:
      containers:
        - name: web
          image: shop.example/web:1.8.2
          envFrom:
            - secretRef: {name: db-creds}
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: 500m, memory: 256Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  labels: {app: checkout}
  annotations:
    sandbox.deckhand.dev/total-cpu-demand: 200m
spec:
  replicas: 2
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
        - name: checkout
          image: shop.example/checkout:3.1.0
          envFrom:
            - secretRef: {name: db-creds}
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
          resources:
            requests: {cpu: 200m, memory: 128Mi}
            limits: {cpu: 500m, memory: 256Mi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: checkout
  labels: {app: checkout}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: checkout}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
  labels: {app: payments}
  annotations:
    kubernetes.io/change-cause: Release 2.3.1
spec:
  replicas: 2
  progressDeadlineSeconds: 60
  selector:
    matchLabels: {app: payments}
  template:
    metadata:
      labels: {app: payments}
    spec:
      containers:
        - name: payments
          image: shop.example/payments:2.3.1
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: 500m, memory: 256Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
  labels: {app: search}
spec:
  replicas: 3
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      # One on each node, so that any drain meets the budget.
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector: {matchLabels: {app: search}}
      containers:
        - name: search
          image: shop.example/search:5.0.4
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
          resources:
            requests: {cpu: 200m, memory: 256Mi}
            limits: {cpu: "1", memory: 512Mi}
---
# Kubernetes lets an unready pod go while its budget is met, so only a budget
# with nothing to spare refuses to evict a stuck one.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: search
  labels: {app: search}
spec:
  minAvailable: 3
  selector:
    matchLabels: {app: search}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  labels: {app: db}
spec:
  serviceName: db
  replicas: 2
  selector:
    matchLabels: {app: db}
  template:
    metadata:
      labels: {app: db}
      annotations:
        sandbox.deckhand.dev/memory-in-use: 700Mi
    spec:
      containers:
        - name: db
          image: shop.example/db:16.4
          readinessProbe:
            tcpSocket: {port: 5432}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: 500m, memory: 1Gi}
          resizePolicy:
            - {resourceName: memory, restartPolicy: RestartContainer}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: report-worker
  labels: {app: report-worker}
spec:
  serviceName: report-worker
  replicas: 2
  selector:
    matchLabels: {app: report-worker}
  template:
    metadata:
      labels: {app: report-worker}
      annotations:
        sandbox.deckhand.dev/cpu-demand: 1500m
        sandbox.deckhand.dev/memory-in-use: 200Mi
        sandbox.deckhand.dev/log: |
          INFO building the monthly sales report
          WARN 41 reports are waiting
    spec:
      containers:
        - name: worker
          image: shop.example/report-worker:0.9.7
          # Memory's request and limit differ, so the pod stays Burstable at any CPU.
          resources:
            requests: {cpu: 500m, memory: 256Mi}
            limits: {cpu: 500m, memory: 512Mi}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-agent
  labels: {app: log-agent}
spec:
  selector:
    matchLabels: {app: log-agent}
  template:
    metadata:
      labels: {app: log-agent}
    spec:
      containers:
        - name: log-agent
          image: shop.example/log-agent:1.2.0
          resources:
            requests: {cpu: 50m, memory: 64Mi}
            limits: {memory: 128Mi}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly
  labels: {app: nightly}
spec:
  schedule: 0 2 * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels: {app: nightly}
          annotations:
            sandbox.deckhand.dev/run-for: 3s
            sandbox.deckhand.dev/log: INFO sent 1204 invoices
        spec:
          restartPolicy: Never
          containers:
            - name: nightly
              image: shop.example/invoices:1.4.0
              resources:
                requests: {cpu: 100m, memory: 128Mi}
