# Extensions of the tenants' roles, for `kubectl apply`. A right for viewers reaches editors and admins too.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenantry-extensions-viewer
  labels: {tenantry.dev/aggregate-to-viewer: "true"}
rules:
  - {apiGroups: [monitoring.coreos.com], resources: [podmonitors, prometheusrules, servicemonitors], verbs: [get, list, watch]}
  - {apiGroups: [cert-manager.io], resources: [certificaterequests, certificates, issuers], verbs: [get, list, watch]}
  - {apiGroups: [networking.istio.io], resources: [destinationrules, virtualservices], verbs: [get, list, watch]}
  - {apiGroups: [security.istio.io], resources: [authorizationpolicies, peerauthentications], verbs: [get, list, watch]}
---
# A Certificate or a VirtualService can name any host: a tenant's `ingress.hosts` doesn't bind them. Istio's Gateways,
# ServiceEntries and EnvoyFilters are left out, because they reach beyond the namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenantry-extensions-editor
  labels: {tenantry.dev/aggregate-to-editor: "true"}
rules:
  - {apiGroups: [monitoring.coreos.com], resources: [podmonitors, prometheusrules, servicemonitors], verbs: [create, update, patch, delete]}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: [create, update, patch, delete]}
  - {apiGroups: [networking.istio.io], resources: [destinationrules, virtualservices], verbs: [create, update, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tenantry-extensions-admin
  labels: {tenantry.dev/aggregate-to-admin: "true"}
rules:
  - {apiGroups: [cert-manager.io], resources: [issuers], verbs: [create, update, patch, delete]}
  - {apiGroups: [security.istio.io], resources: [authorizationpolicies, peerauthentications], verbs: [create, update, patch, delete]}
