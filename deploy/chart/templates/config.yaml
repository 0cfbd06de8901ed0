{{- $config := required "Tenantry needs its configuration: add --set-file config=tenantry.yaml" .Values.config -}}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "tenantry.metadata" (list . "config") | nindent 2 }}
data: {{- merge (dict "tenantry.yaml" (ternary $config (toYaml $config) (kindIs "string" $config))) .Values.files | toYaml | nindent 2 }}
