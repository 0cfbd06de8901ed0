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
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [csidrivers], verbs: [list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicies, validatingadmissionpolicybindings], verbs: [get, list, watch]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings], verbs: [get]}
  # How far autoscaled pools may grow.
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch]}
  - {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [cluster-autoscaler-status], verbs: [list, watch]}
  # For the delivery checks. Admission limits its pods to dry runs.
  - {apiGroups: [""], resources: [pods], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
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
