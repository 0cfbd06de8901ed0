{{/* Short enough to leave room for a suffix. */}}
{{- define "tenantry.name" -}}
{{ ternary .Release.Name (printf "%s-tenantry" .Release.Name) (contains "tenantry" .Release.Name) | trunc 45 | trimSuffix "-" }}
{{- end }}

{{- define "tenantry.selector" -}}
app.kubernetes.io/name: tenantry
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* This and the templates below take the root and a component: api, worker or migrate. */}}
{{- define "tenantry.component" -}}
{{ include "tenantry.selector" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "tenantry.metadata" -}}
{{- $root := first . -}}
name: {{ include "tenantry.name" $root }}-{{ last . }}
namespace: {{ $root.Release.Namespace | quote }}
labels: {{- include "tenantry.component" . | nindent 2 }}
{{- end }}

{{- define "tenantry.pod" -}}
{{- $root := first . }}
{{- $component := last . }}
{{- $values := $root.Values }}
{{- $own := get $values $component }}
{{- $secrets := concat $values.secrets ($own.secrets | default list) | uniq }}
{{- $isApi := eq $component "api" }}
{{- $tls := and $isApi $values.api.tlsSecret -}}
metadata:
  labels: {{- include "tenantry.component" . | nindent 4 }}
  annotations:
    tenantry.dev/configuration: {{ list $values.config $values.files | toJson | sha256sum | quote }}
    {{- with $values.podAnnotations }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- if eq $component "worker" }}
  serviceAccountName: tenantry-worker
  # So that the pod's own first process reaps what an interrupted `tofu` leaves.
  shareProcessNamespace: true
  {{- else }}
  serviceAccountName: {{ include "tenantry.name" $root }}-api
  automountServiceAccountToken: false
  {{- end }}
  # Their variables would begin with TENANTRY_, as settings do.
  enableServiceLinks: false
  {{- if eq $component "migrate" }}
  restartPolicy: OnFailure
  {{- else }}
  # The API drains for up to 20 seconds, and an interrupted `tofu` gets a minute to save its state.
  terminationGracePeriodSeconds: {{ ternary 35 120 $isApi }}
  topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: kubernetes.io/hostname
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "tenantry.component" . | nindent 10 }}
  {{- end }}
  securityContext:
    runAsNonRoot: true
    seccompProfile: {type: RuntimeDefault}
    {{- with $values.podSecurityContext }}{{ toYaml . | nindent 4 }}{{ end }}
  imagePullSecrets: {{ toJson $values.image.pullSecrets }}
  nodeSelector: {{ toJson $values.nodeSelector }}
  tolerations: {{ toJson $values.tolerations }}
  priorityClassName: {{ quote $values.priorityClassName }}
  containers:
    - name: {{ $component }}
      image: {{ printf "%s:%s" $values.image.repository ($values.image.tag | default $root.Chart.AppVersion) | quote }}
      args: [{{ $component }}, --config, /etc/tenantry/tenantry.yaml]
      env:
        - name: TENANTRY_DATABASE_URL
          valueFrom:
            secretKeyRef: {name: {{ quote $values.database.secret }}, key: {{ quote $values.database.key }}}
        - {name: TENANTRY_LISTEN, value: "0.0.0.0:8080"}
        - {name: TENANTRY_METRICS_LISTEN, value: "0.0.0.0:9464"}
        {{- if $tls }}
        - {name: TENANTRY_API_TLS_CERTIFICATE_FILE, value: /run/tls/tls.crt}
        - {name: TENANTRY_API_TLS_KEY_FILE, value: /run/tls/tls.key}
        {{- end }}
        {{- if $values.authorities }}
        - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/run/authorities"}
        {{- end }}
        {{- with concat $values.env ($own.env | default list) }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- if ne $component "migrate" }}
      ports:
        - {name: metrics, containerPort: 9464}
        {{- if $isApi }}
        - {name: api, containerPort: 8080}
        {{- end }}
      startupProbe: {httpGet: {path: /healthz, port: metrics}, periodSeconds: 2, failureThreshold: 60}
      livenessProbe: {httpGet: {path: /healthz, port: metrics}, timeoutSeconds: 5}
      {{- end }}
      {{- if $isApi }}
      readinessProbe: {httpGet: {path: /readyz, port: api, scheme: {{ if $tls }}HTTPS{{ else }}HTTP{{ end }}}, timeoutSeconds: 3}
      # Proxies go on sending requests for a moment after a pod begins to stop.
      lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
      {{- end }}
      resources: {{ toJson $own.resources }}
      securityContext:
        allowPrivilegeEscalation: false
        readOnlyRootFilesystem: true
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: config, mountPath: /etc/tenantry, readOnly: true}
        - {name: work, mountPath: /tmp}
        {{- range $index, $name := $secrets }}
        - {name: secret-{{ $index }}, mountPath: /run/tenantry/{{ $name }}, readOnly: true}
        {{- end }}
        {{- if $tls }}
        - {name: tls, mountPath: /run/tls, readOnly: true}
        {{- end }}
        {{- if $values.authorities }}
        - {name: authorities, mountPath: /run/authorities, readOnly: true}
        {{- end }}
        {{- with $own.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - {name: config, configMap: {name: {{ include "tenantry.name" $root }}-config}}
    - {name: work, emptyDir: {}}
    {{- range $index, $name := $secrets }}
    - {name: secret-{{ $index }}, secret: {secretName: {{ quote $name }}}}
    {{- end }}
    {{- with $tls }}
    - {name: tls, secret: {secretName: {{ quote . }}}}
    {{- end }}
    {{- with $values.authorities }}
    - {name: authorities, configMap: {name: {{ quote . }}}}
    {{- end }}
    {{- with $own.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
