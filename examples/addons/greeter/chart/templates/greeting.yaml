apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name | quote }}
data:
  greeting: {{ .Values.greeting | toJson }}
