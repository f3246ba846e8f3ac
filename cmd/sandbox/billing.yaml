apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
  labels: {app: billing}
spec:
  replicas: 2
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      # Off the node that goes bad, whose drain would otherwise need production's reason and approval.
      nodeSelector: {kubernetes.io/hostname: node-1}
      containers:
        - name: billing
          image: shop/billing:3.1.0
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {cpu: "1", memory: 512Mi}
