extends: [recommended-strict]
telemetry: "off"
rules:
  # The probes have none.
  operation-4xx-response: warn
  no-invalid-schema-examples: error
  no-invalid-parameter-examples: error
  operation-tag-defined: error
  parameter-description: error
