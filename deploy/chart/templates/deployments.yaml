{{- range $component := list "api" "worker" }}
{{- $it := list $ $component }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "tenantry.metadata" $it | nindent 2 }}
spec:
  replicas: {{ (get $.Values $component).replicas }}
  # A new pod stops until the migration has run, and the old ones serve meanwhile.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "tenantry.component" $it | nindent 6 }}
  template: {{- include "tenantry.pod" $it | nindent 4 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "tenantry.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "tenantry.component" $it | nindent 6 }}
{{- end }}
