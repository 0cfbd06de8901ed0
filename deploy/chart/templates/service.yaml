{{- $it := list . "api" -}}
apiVersion: v1
kind: Service
metadata: {{- include "tenantry.metadata" $it | nindent 2 }}
  annotations: {{ toJson .Values.api.service.annotations }}
spec:
  type: {{ .Values.api.service.type }}
  selector: {{- include "tenantry.component" $it | nindent 4 }}
  ports:
    {{- if .Values.api.tlsSecret }}
    - {name: api, port: 443, targetPort: api, appProtocol: https}
    {{- else }}
    - {name: api, port: 80, targetPort: api, appProtocol: http}
    {{- end }}
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "tenantry.metadata" $it | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "tenantry.name" $ }}-api, port: {name: api}}
{{- end }}
{{- end }}
