# The specs of the MutatingAdmissionPolicies, by name. They use JSON patches, because `nodeSelector` is atomic.

tenantry-pool:
  matchConstraints:
    namespaceSelector: &enforced
      matchLabels: {tenantry.dev/fences: enforce}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
  reinvocationPolicy: Never
  variables:
    - {name: pool, expression: "namespaceObject.metadata.labels[?'tenantry.dev/pool'].orValue('')"}
    - {name: unlabelled, expression: "namespaceObject.metadata.?annotations[?'tenantry.dev/unlabelled-pool'].hasValue()"}
    - name: taints
      expression: >-
        namespaceObject.metadata.?annotations[?'tenantry.dev/pool-taints'].orValue('').split(',').filter(taint, taint != '')
          .map(taint, {'key': taint.split('=')[0], 'value': taint.split('=')[1].split(':')[0], 'effect': taint.split(':')[1]})
    - {name: outside, expression: "{'key': $POOL_LABEL, 'operator': 'DoesNotExist'}"}
    - {name: required, expression: "'/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution'"}
  # A selector, tolerations, and for the pool of the nodes with no label, which can't be selected, a narrowing of each
  # term of the pod's affinity. They are one patch, because the API server encodes and decodes the pod for each.
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          (variables.unlabelled || object.spec.?nodeSelector[?$POOL_LABEL].hasValue() ? []
            : has(object.spec.nodeSelector)
              ? [JSONPatch{op: 'add', path: '/spec/nodeSelector/' + jsonpatch.escapeKey($POOL_LABEL), value: variables.pool}]
              : [JSONPatch{op: 'add', path: '/spec/nodeSelector', value: {$POOL_LABEL: variables.pool}}])
          + ((has(object.spec.tolerations) || size(variables.taints) == 0 ? [] : [JSONPatch{op: 'add', path: '/spec/tolerations', value: []}])
            + variables.taints.map(taint, !object.spec.?tolerations.orValue([]).exists(it, it.?key.orValue('') == taint.key
                && it.?value.orValue('') == taint.value && it.?effect.orValue('') == taint.effect),
              JSONPatch{op: 'add', path: '/spec/tolerations/-', value: taint}))
          + (!variables.unlabelled ? []
            : (has(object.spec.affinity) ? [] : [JSONPatch{op: 'add', path: '/spec/affinity', value: {}}])
            + (object.spec.?affinity.?nodeAffinity.hasValue() ? [] : [JSONPatch{op: 'add', path: '/spec/affinity/nodeAffinity', value: {}}])
            + (object.spec.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.hasValue()
              ? object.spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms.transformList(index, term,
                  has(term.matchExpressions)
                  ? JSONPatch{op: 'add', path: variables.required + '/nodeSelectorTerms/' + string(index) + '/matchExpressions/-', value: variables.outside}
                  : JSONPatch{op: 'add', path: variables.required + '/nodeSelectorTerms/' + string(index) + '/matchExpressions', value: [variables.outside]})
              : [JSONPatch{op: 'add', path: variables.required, value: {'nodeSelectorTerms': [{'matchExpressions': [variables.outside]}]}}]))

tenantry-storage:
  matchConstraints:
    namespaceSelector: *enforced
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [persistentvolumeclaims], operations: [CREATE]}
  reinvocationPolicy: Never
  variables:
    - {name: first, expression: "namespaceObject.metadata.?annotations[?'tenantry.dev/storage-classes'].orValue('').split(',')[0]"}
    # The cluster's default class has been filled in by now. A class that the author wrote has a field manager.
    - name: named
      expression: >-
        has(object.spec.storageClassName) && dyn(object).metadata.?managedFields.orValue([]).all(entry,
          entry.?fieldsV1[?'f:spec'][?'f:storageClassName'].hasValue() || !entry.?fieldsV1[?'f:spec'].hasValue())
  mutations:
    - patchType: JSONPatch
      jsonPatch:
        expression: >-
          variables.first == '' || variables.named || object.metadata.?annotations[?'volume.beta.kubernetes.io/storage-class'].hasValue()
          ? [] : [JSONPatch{op: 'add', path: '/spec/storageClassName', value: variables.first}]
