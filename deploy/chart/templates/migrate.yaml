{{- $it := list . "migrate" }}
{{- $pod := include "tenantry.pod" $it -}}
# A Job can't be changed or run again, so each revision has one of its own.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "tenantry.name" . }}-migrate-{{ print $pod .Release.Revision | sha256sum | trunc 8 }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "tenantry.component" $it | nindent 4 }}
spec:
  template: {{- $pod | nindent 4 }}
