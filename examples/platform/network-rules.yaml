# Named rules, to go under `clusters.<name>.networkRules`. Check each address, namespace and label against your cluster.

# Most network plugins see the API server's own addresses, not the Service's:
#   kubectl get endpointslices -l kubernetes.io/service-name=kubernetes
kube-api:
  egress:
    - {cidr: 198.51.100.0/28, ports: [{port: 443}, {port: 6443}]}

prometheus:
  always: true
  ingress:
    - {namespace: monitoring, pods: {app.kubernetes.io/name: prometheus}}

# An HTTP-01 solver runs in the tenant's namespace, and the ingress controller passes the challenge to it.
cert-manager:
  ingress:
    - {namespace: ingress-nginx, ports: [{port: 8089}]}

# Sidecars get their certificates and configuration from istiod, and requests from the gateway.
istio:
  egress:
    - {namespace: istio-system, pods: {app: istiod}, ports: [{port: 15012}]}
  ingress:
    - {namespace: istio-system, pods: {istio: ingressgateway}}
