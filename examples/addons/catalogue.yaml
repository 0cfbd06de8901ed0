# Two entries for `addons` in the configuration. Paths start from the configuration's folder.
addons:
  # A module that installs a Helm chart.
  greeter:
    description: A ConfigMap with a greeting, from a Helm chart
    schema:
      type: object
      properties:
        greeting: {type: string, maxLength: 200, default: Hello}
    module:
      source: ./greeter
      variables: {name: "{{name}}", namespace: "{{namespace}}", greeting: "{{values.greeting}}"}
    credentials:
      files:
        KUBE_CONFIG_PATH: {file: helm.kubeconfig}

  # An object for Crossplane's provider-terraform to act on.
  bucket:
    description: An object store bucket
    schema:
      type: object
      required: [region]
      properties:
        region: {enum: [eu-west-1, us-east-1]}
    object:
      apiVersion: tf.m.upbound.io/v1beta1
      kind: Workspace
      metadata:
        name: "{{name}}"
        namespace: "{{namespace}}"
      spec:
        forProvider:
          source: Remote
          module: git::https://git.example.com/platform/bucket?ref=v1.4.2
          vars:
            - {key: name, value: "{{namespace}}-{{name}}"}
            - {key: region, value: "{{values.region}}"}
        writeConnectionSecretToRef: {name: "{{name}}"}
