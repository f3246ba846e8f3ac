apiVersion: v2
name: deckhand
description: A Slack bot that lets the person on call operate Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
# ValidatingAdmissionPolicy is stable from 1.30.
kubeVersion: ">=1.30.0-0"
keywords: [slack, chatops, on-call]
