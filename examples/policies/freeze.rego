# During a freeze, only a platform-admin can change a tenant that has a production namespace.
package freeze

window := {"from": "2030-12-20T00:00:00Z", "until": "2031-01-05T00:00:00Z"}

is_frozen if {
	now := time.parse_rfc3339_ns(input.now)
	now >= time.parse_rfc3339_ns(window.from)
	now < time.parse_rfc3339_ns(window.until)
}

touches_production if {
	some spec in [input.request, input.previous]
	some namespace in spec.namespaces
	namespace.env == "prod"
}

deny contains sprintf("production is frozen until %s", [window.until]) if {
	is_frozen
	touches_production
	count(input.plan.changes) > 0
	not "platform-admin" in input.caller.roles
}
