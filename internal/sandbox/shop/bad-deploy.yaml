# A strategic merge patch for the Deployment payments.
metadata:
  annotations:
    kubernetes.io/change-cause: Release 2.4.0
spec:
  template:
    metadata:
      annotations:
        sandbox.deckhand.dev/exit-code: "1"
        sandbox.deckhand.dev/log: |
          INFO payments 2.4.0: reading configuration
          FATAL PAYMENT_GATEWAY_URL is not set (2.4.0 no longer reads GATEWAY_URL)
    spec:
      containers:
        - name: payments
          image: shop.example/payments:2.4.0
