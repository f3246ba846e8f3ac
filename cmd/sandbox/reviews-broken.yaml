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
      annotations:
        sandbox.deckhand.dev/exit-code: "1"
        sandbox.deckhand.dev/log: |
          INFO reviews 1.9.0: checking the schema
          FATAL column "rating_v2" does not exist
    spec:
      containers:
        - name: reviews
          image: shop.example/reviews:1.9.0
          resources:
            requests: {cpu: 50m, memory: 64Mi}
