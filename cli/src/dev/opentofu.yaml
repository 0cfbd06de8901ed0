
opentofu:
  installer: bin/install-opentofu
  program: opentofu/bin/tofu
  pluginDir: opentofu/plugins
  keyFiles: [states.key]
  workDir: runs

addons:
  database:
    description: A PostgreSQL database with a role of its own. Its Secret has the key uri.
    schema:
      type: object
      properties:
        size: {enum: [small, medium, large], default: small, description: "20, 50 or 200 connections"}
        engine: {enum: [postgres], default: postgres}
        storageGB: {type: integer, minimum: 1, maximum: 1000, description: What you expect to use. It isn't enforced.}
    module:
      source: tenantry:database
      variables: {name: "{{namespace}}-{{name}}", size: "{{values.size}}"}
    credentials:
      variables:
        server: {file: provisioner.url}
