# The specs of the ValidatingAdmissionPolicies, by name. They serve all tenants, and read what each has from its
# namespace's labels and annotations. Bootstrapping fills in $POOL_LABEL, $WORKER, $RESERVED and $ADOPTION, and gives
# each the variable `administrator`: whether the caller may do everything.

tenantry-pool:
  matchConstraints:
    namespaceSelector: &enforced
      matchLabels: {tenantry.dev/fences: enforce}
    resourceRules: &new-pods
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  variables:
    - &pool
      name: pool
      expression: namespaceObject.metadata.labels[?'tenantry.dev/pool'].orValue('')
    - &unlabelled
      name: unlabelled
      expression: namespaceObject.metadata.?annotations[?'tenantry.dev/unlabelled-pool'].hasValue()
  validations:
    - expression: object.spec.?nodeName.orValue('') == '' || variables.administrator
      message: A pod can't name its node, because that could be in another pool. Leave nodeName out.
    - expression: >-
        object.spec.?nodeSelector[?$POOL_LABEL].optMap(pool, pool == variables.pool && !variables.unlabelled).orValue(true)
        || variables.administrator
      messageExpression: >-
        'This namespace runs on the pool ' + variables.pool + ', and the pod selects another.'

tenantry-unpinned:
  matchConstraints: {namespaceSelector: *enforced, resourceRules: *new-pods}
  variables:
    - *pool
    - *unlabelled
    - name: terms
      expression: object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])
  validations:
    - expression: variables.unlabelled || object.spec.?nodeSelector[?$POOL_LABEL].hasValue() || variables.administrator
      messageExpression: >-
        "The pod must select its namespace's pool. Add to its spec: nodeSelector: {" + $POOL_LABEL + ': "' + variables.pool + '"}'
        + namespaceObject.metadata.?annotations[?'tenantry.dev/pool-taints'].optMap(taints, ', tolerations: ['
          + taints.split(',').map(taint, '{key: ' + taint.split('=')[0] + ', operator: Exists}').join(', ') + ']').orValue('')
    - expression: >-
        !variables.unlabelled
        || (size(variables.terms) > 0 && variables.terms.all(term,
          term.?matchExpressions.orValue([]).exists(rule, rule.key == $POOL_LABEL && rule.operator == 'DoesNotExist')))
        || variables.administrator
      messageExpression: >-
        'The pod must keep to the nodes that are in no pool. Add to each term of its required nodeAffinity: '
        + 'matchExpressions: [{key: ' + $POOL_LABEL + ', operator: DoesNotExist}]'

# An update is judged only where it changes the class or the volume, so that finalizers can always be removed.
tenantry-storage:
  matchConstraints:
    namespaceSelector: *enforced
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [persistentvolumeclaims], operations: [CREATE, UPDATE]}
  variables:
    - name: classes
      expression: namespaceObject.metadata.?annotations[?'tenantry.dev/storage-classes'].orValue('').split(',').filter(name, name != '')
    - name: class
      expression: object.metadata.?annotations[?'volume.beta.kubernetes.io/storage-class'].or(object.spec.?storageClassName).orValue('')
    - name: keepsClass
      expression: >-
        oldObject != null && variables.class ==
        oldObject.metadata.?annotations[?'volume.beta.kubernetes.io/storage-class'].or(oldObject.spec.?storageClassName).orValue('')
  validations:
    - expression: >-
        variables.keepsClass
        || (variables.class in variables.classes && object.spec.?storageClassName.orValue(variables.class) in variables.classes)
        || variables.administrator
      messageExpression: >-
        size(variables.classes) == 0 ? "This tenant has no storage. Ask for a profile in the tenant's `storage`."
        : "A claim can use only its tenant's classes (" + variables.classes.join(', ') + '). Set storageClassName: ' + variables.classes[0]
    - expression: >-
        object.spec.?volumeName.orValue('') == (oldObject == null ? '' : oldObject.spec.?volumeName.orValue(''))
        || authorizer.group('').resource('persistentvolumes').check('update').allowed()
      message: A claim can't name its volume, because that could be another tenant's. Leave volumeName out.

# A quota counts a load balancer's ports as node ports, so it can't allow the one and refuse the other. This can.
tenantry-services:
  matchConstraints:
    namespaceSelector: *enforced
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [services], operations: [CREATE, UPDATE]}
  validations:
    - expression: >-
        object.spec.type != 'NodePort' || !('tenantry.dev/node-ports' in namespaceObject.metadata.labels)
        || (oldObject != null && oldObject.spec.type == 'NodePort') || variables.administrator
      message: This namespace has no node ports. Ask for them with quota.nodePorts.
    - expression: >-
        object.spec.?externalIPs.orValue([]).all(address, oldObject != null && address in oldObject.spec.?externalIPs.orValue([]))
        || variables.administrator
      message: A Service can't have externalIPs, because they would take in other people's traffic.

tenantry-ingress:
  matchConstraints:
    namespaceSelector: *enforced
    resourceRules:
      - {apiGroups: [networking.k8s.io], apiVersions: [v1], resources: [ingresses], operations: [CREATE, UPDATE]}
  variables:
    - name: classes
      expression: namespaceObject.metadata.?annotations[?'tenantry.dev/ingress-classes'].orValue('').split(',').filter(name, name != '')
    - name: hosts
      expression: namespaceObject.metadata.?annotations[?'tenantry.dev/ingress-hosts'].orValue('').split(',').filter(name, name != '')
    - name: named
      expression: "[?object.metadata.?annotations[?'kubernetes.io/ingress.class'], ?object.spec.?ingressClassName]"
    - name: passes
      expression: >-
        (oldObject != null && oldObject.spec == object.spec && oldObject.metadata.?annotations[?'kubernetes.io/ingress.class']
          == object.metadata.?annotations[?'kubernetes.io/ingress.class'])
        || variables.administrator
  validations:
    - expression: (size(variables.named) > 0 && variables.named.all(name, name in variables.classes)) || variables.passes
      messageExpression: >-
        size(variables.classes) == 0 ? "This namespace has no Ingresses. Ask for classes and hosts in its `ingress`."
        : 'An Ingress here must have one of these as its ingressClassName: ' + variables.classes.join(', ')
    - expression: "!has(object.spec.defaultBackend) || variables.passes"
      message: An Ingress can't have a defaultBackend, because that would take requests for any host.
    - expression: >-
        (object.spec.?rules.orValue([]).map(rule, [rule.?host.orValue('')]) + object.spec.?tls.orValue([]).map(tls, tls.?hosts.orValue([])))
          .all(hosts, hosts.all(host, variables.hosts.exists(own, own == host || (own.startsWith('*') && host.endsWith(own.substring(1))))))
        || variables.passes
      messageExpression: >-
        'Each rule and certificate of an Ingress here must have a host within: ' + variables.hosts.join(', ')

# Where fences are only observed, whoever had the run of the namespace before keeps it. Tenantry gives nobody the right
# to create NetworkPolicies, so that tells them apart.
tenantry-access:
  matchConstraints:
    namespaceSelector: &tenants
      matchExpressions: [{key: tenantry.dev/tenant-id, operator: Exists}]
    resourceRules:
      - {apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [rolebindings], operations: [CREATE, UPDATE, DELETE]}
      - {apiGroups: [""], apiVersions: [v1], resources: [serviceaccounts], operations: [CREATE, UPDATE, DELETE]}
  matchConditions:
    - {name: not-the-worker, expression: request.userInfo.username != $WORKER}
  variables:
    - &added
      name: added
      expression: >-
        request.resource.resource != 'rolebindings' || object == null ? []
        : dyn(object).?subjects.orValue([]).filter(subject, oldObject == null || !(subject in dyn(oldObject).?subjects.orValue([])))
    - name: passes
      expression: >-
        variables.administrator
        || (request.operation == 'DELETE' && has(namespaceObject.metadata.deletionTimestamp))
        || request.userInfo.groups.exists(group, group in ['system:serviceaccounts:kube-system', 'system:serviceaccounts:openshift-infra'])
  validations:
    - expression: >-
        ![object, oldObject].exists(it, it != null && (it.metadata.?labels[?'tenantry.dev/tenant-id'].hasValue()
          || it.metadata.?name.orValue('').startsWith('tenantry-')))
        || variables.passes
      message: This object is Tenantry's, as are all names that begin with tenantry-. Change the tenant to change it.
    - expression: >-
        variables.added.all(subject, subject.kind == 'ServiceAccount' && subject.?namespace.orValue('') in ['', request.namespace])
        || variables.passes
        || (namespaceObject.metadata.labels[?'tenantry.dev/fences'].orValue('') == 'observe'
          && (authorizer.group('networking.k8s.io').resource('networkpolicies').namespace(request.namespace).check('create').allowed()
            || authorizer.group('rbac.authorization.k8s.io').resource('rolebindings').check('create').allowed()))
      message: A binding here can name only this namespace's own ServiceAccounts. People get access as members of the tenant.

tenantry-protection:
  matchConstraints:
    objectSelector:
      matchExpressions: [{key: tenantry.dev/protected, operator: Exists}]
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [DELETE]}
  validations:
    - expression: "false"
      message: This namespace's tenant has deletion protection. Set deletionProtection to false in Tenantry first.

tenantry-worker:
  matchConstraints:
    resourceRules:
      - apiGroups: ["", networking.k8s.io, rbac.authorization.k8s.io, storage.k8s.io]
        apiVersions: [v1]
        resources: [limitranges, namespaces, networkpolicies, pods, resourcequotas, rolebindings, serviceaccounts, storageclasses]
        operations: [CREATE, UPDATE, DELETE]
    excludeResourceRules: &new-fences
      - apiGroups: ["", networking.k8s.io]
        apiVersions: [v1]
        resources: [limitranges, networkpolicies, resourcequotas, serviceaccounts]
        operations: [CREATE]
  matchConditions: &the-worker
    - {name: the-worker, expression: request.userInfo.username == $WORKER}
  variables:
    - *added
    - {name: outer, expression: "request.resource.resource in ['namespaces', 'storageclasses']"}
    - {name: wasOurs, expression: "oldObject != null && oldObject.metadata.?labels[?'tenantry.dev/tenant-id'].hasValue()"}
    - {name: isOurs, expression: "object != null && object.metadata.?labels[?'tenantry.dev/tenant-id'].hasValue()"}
  validations:
    - expression: request.resource.resource != 'pods' || request.dryRun
      message: Tenantry's worker can only try pods, in a dry run.
    - expression: >-
        request.resource.resource == 'pods' || variables.wasOurs
        || (variables.isOurs && (oldObject == null || $ADOPTION)
          && !(request.resource.resource == 'namespaces' && object.metadata.name.matches($RESERVED)))
      message: Tenantry's worker can touch only what is a tenant's, or what it is adopting.
    - expression: variables.outer || variables.wasOurs || namespaceObject.metadata.?labels[?'tenantry.dev/tenant-id'].hasValue()
      message: This namespace isn't a tenant's yet.
    - expression: >-
        variables.added.all(subject, subject.kind == 'ServiceAccount' ? subject.?namespace.orValue('') in ['', request.namespace]
          : !subject.name.startsWith('system:') && subject.name != $WORKER)
      message: Tenantry's worker can bind only people, their groups and the namespace's own ServiceAccounts.

# The worker may create these in any tenant's namespace. A selector settles that, at far less cost than an expression.
tenantry-worker-elsewhere:
  matchConstraints:
    namespaceSelector:
      matchExpressions: [{key: tenantry.dev/tenant-id, operator: DoesNotExist}]
    resourceRules: *new-fences
  matchConditions: *the-worker
  validations:
    - expression: "false"
      message: This namespace isn't a tenant's yet.
