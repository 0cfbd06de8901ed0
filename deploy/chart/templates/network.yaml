{{- with .Values.networkPolicy }}
{{- if .enabled }}
{{- $policy := . }}
{{- range $component := list "api" "worker" "migrate" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "tenantry.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "tenantry.component" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- if eq $component "api" }}
    - {from: {{ toJson $policy.apiFrom }}, ports: [{port: 8080}]}
    {{- end }}
    {{- if and $policy.metricsFrom (ne $component "migrate") }}
    - {from: {{ toJson $policy.metricsFrom }}, ports: [{port: 9464}]}
    {{- end }}
  egress: {{ concat $policy.egress (ternary $policy.workerEgress list (eq $component "worker")) | toJson }}
{{- end }}
{{- end }}
{{- end }}
