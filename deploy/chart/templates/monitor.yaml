{{- if .Values.podMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "tenantry.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ toJson .Values.podMonitor.labels }}
spec:
  selector:
    matchLabels: {{- include "tenantry.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - {port: metrics, honorLabels: true}
{{- end }}
