apiVersion: v2
name: tenantry
description: Gives teams their share of a Kubernetes platform
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
