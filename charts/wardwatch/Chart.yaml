apiVersion: v2
name: wardwatch
description: Intrusion detection for networks of medical devices
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0" # sidecar containers, and the sleep hook
keywords: [intrusion-detection, medical-devices, federated-learning]
