apiVersion: scaffolder.backstage.io/v1beta3
kind: Template
metadata:
  name: tenantry-tenant
  title: Kubernetes tenant
  description: A namespace for your team, with a quota and access.
spec:
  type: resource
  owner: platform-team
  parameters:
    - title: Your tenant
      required: [name, costCenter, team, env, blueprint]
      properties:
        name:
          title: Name
          type: string
          maxLength: 40
          pattern: ^[a-z0-9]([a-z0-9-]*[a-z0-9])?$
        costCenter:
          title: Cost centre
          type: string
        team:
          title: The group that administers it
          type: string
        env:
          title: Environment
          type: string
          enum: [dev, test, prod]
          default: dev
        blueprint:
          title: Size
          type: string
          enum: [small, medium, large]
          default: small
  steps:
    - id: onboard
      name: Ask for the tenant
      action: tenantry:onboard
      input:
        request:
          name: ${{ parameters.name }}
          costCenter: ${{ parameters.costCenter }}
          blueprint: ${{ parameters.blueprint }}
          members:
            - kind: Group
              name: ${{ parameters.team }}
              role: admin
          namespaces:
            - name: ${{ parameters.name }}-${{ parameters.env }}
              env: ${{ parameters.env }}
  output:
    text:
      - title: Your tenant
        content: ${{ steps.onboard.output.summary }}
