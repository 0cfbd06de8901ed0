# Installed where an add-on is a module. The answer to a write is the whole Secret, so this also limits what is read.
tenantry-worker-secrets:
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - {name: the-worker, expression: request.userInfo.username == $WORKER}
  variables:
    - {name: secret, expression: "oldObject == null ? object : oldObject"}
    - {name: tenant, expression: "variables.secret.metadata.?labels[?'tenantry.dev/tenant-id'].orValue('')"}
  validations:
    # A release takes the label off the namespace before it takes it off the Secret.
    - expression: >-
        variables.tenant != '' && variables.secret.type == 'Opaque'
        && variables.tenant == namespaceObject.metadata.?labels[?'tenantry.dev/tenant-id'].orValue(oldObject == null ? '' : variables.tenant)
      message: A Secret of this name isn't Tenantry's, or is an earlier tenant's. Delete it, or give the add-on another name.
