# The three roles that tenants' members get. Each takes in the ClusterRoles that are labelled for it or for a narrower one.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenantry-viewer}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {tenantry.dev/aggregate-to-viewer: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenantry-editor}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {tenantry.dev/aggregate-to-viewer: "true"}
    - matchLabels: {tenantry.dev/aggregate-to-editor: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenantry-admin}
aggregationRule:
  clusterRoleSelectors:
    - matchLabels: {tenantry.dev/aggregate-to-viewer: "true"}
    - matchLabels: {tenantry.dev/aggregate-to-editor: "true"}
    - matchLabels: {tenantry.dev/aggregate-to-admin: "true"}
    # Charts often bind Kubernetes' own `view`, and only someone who has its rights can.
    - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenantry-viewer-rules
  labels: {tenantry.dev/aggregate-to-viewer: "true"}
rules:
  - apiGroups: [""]
    resources:
      [configmaps, endpoints, events, limitranges, namespaces, persistentvolumeclaims, pods, pods/log, pods/status,
       replicationcontrollers, resourcequotas, serviceaccounts, services]
    verbs: &read [get, list, watch]
  - apiGroups: [apps]
    resources:
      [controllerrevisions, daemonsets, deployments, deployments/scale, replicasets, replicasets/scale, statefulsets,
       statefulsets/scale]
    verbs: *read
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: *read}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: *read}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: *read}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: *read}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: *read}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: *read}
  - {apiGroups: [networking.k8s.io], resources: [ingresses, networkpolicies], verbs: *read}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *read}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings, roles], verbs: *read}
---
# Endpoints can't be written: they could send an ingress controller into another namespace. Nor can DaemonSets, whose
# pods grow with the cluster.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenantry-editor-rules
  labels: {tenantry.dev/aggregate-to-editor: "true"}
rules:
  - apiGroups: [""]
    resources: [configmaps, events, persistentvolumeclaims, pods, replicationcontrollers, secrets, services]
    verbs: &write [get, list, watch, create, update, patch, delete, deletecollection]
  - {apiGroups: [""], resources: [pods/attach, pods/eviction, pods/exec, pods/portforward], verbs: [get, create]}
  - {apiGroups: [""], resources: [pods/ephemeralcontainers, pods/resize], verbs: [get, update, patch]}
  - apiGroups: [apps]
    resources: [deployments, deployments/scale, replicasets, replicasets/scale, statefulsets, statefulsets/scale]
    verbs: *write
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: *write}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: *write}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: *write}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: *write}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: *write}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: *write}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenantry-admin-rules
  labels: {tenantry.dev/aggregate-to-admin: "true"}
rules:
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - {apiGroups: [""], resources: [serviceaccounts/token], verbs: [create]}
  # With neither `escalate` nor `bind`, these hand out no right that the role lacks. Admission limits who gets it.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, roles]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
