# A good release, whose tag is filled in.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reviews
  labels: {app: reviews}
spec:
  replicas: 2
  selector:
    matchLabels: {app: reviews}
  template:
    metadata:
      labels: {app: reviews}
    spec:
      containers:
        - name: reviews
          image: shop.example/reviews:%s
          resources:
            requests: {cpu: 50m, memory: 64Mi}
