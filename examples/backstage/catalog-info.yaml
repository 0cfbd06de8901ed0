apiVersion: backstage.io/v1alpha1
kind: API
metadata:
  name: tenantry
  description: Gives teams their share of a Kubernetes platform.
spec:
  type: openapi
  lifecycle: production
  owner: platform-team
  definition:
    $text: ../../openapi/tenantry-3.0.json
---
apiVersion: backstage.io/v1alpha1
kind: Location
metadata:
  name: tenantry-templates
spec:
  targets: [./template.yaml]
