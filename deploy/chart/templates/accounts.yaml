# It has no rights, and no pod gets its token.
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "tenantry.metadata" (list . "api") | nindent 2 }}
automountServiceAccountToken: false
{{- if ne .Release.Namespace "tenantry-system" }}
---
# `tenantry cluster bootstrap` makes the one in tenantry-system, and gives either its rights.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tenantry-worker
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tenantry.component" (list . "worker") | nindent 4 }}
{{- end }}
