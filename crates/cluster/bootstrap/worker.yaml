apiVersion: v1
kind: Namespace
metadata:
  name: tenantry-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: tenantry-worker, namespace: tenantry-system}
---
# It can hand out the tenants' roles without holding their rights, and it can't read Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: tenantry-worker}
rules:
  - {apiGroups: [""], resources: [nodes, persistentvolumeclaims, pods], verbs: [list, watch]}
  - {apiGroups: [""], resources: [persistentvolumes, services], verbs: [list]}
  - apiGroups: [""]
    resources: [limitranges, namespaces, resourcequotas, serviceaccounts]
    verbs: &manage [get, list, watch, create, update, delete]
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: *manage}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: *manage}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: *manage}
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: [tenantry-admin, tenantry-editor, tenantry-viewer]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: tenantry-worker}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tenantry-worker}
subjects:
  - {kind: ServiceAccount, name: tenantry-worker, namespace: tenantry-system}
