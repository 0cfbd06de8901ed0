# A quota counts a load balancer's ports as node ports, so it can't allow the one and refuse the other. This can.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: tenantry-node-ports}
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels: {tenantry.dev/node-ports: deny}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE, UPDATE]}
  validations:
    - expression: object.spec.type != 'NodePort' || (oldObject != null && oldObject.spec.type == 'NodePort')
      message: This namespace has no node ports. Ask for them with quota.nodePorts.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: tenantry-node-ports}
spec: {policyName: tenantry-node-ports, validationActions: [Deny]}
