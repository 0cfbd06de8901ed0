# A namespace is called `<tenant>-<something>`, and its `env` is one of three.
package naming

envs := {"dev", "staging", "prod"}

# Namespaces that the tenant has already, or adopts, keep their names.
exempt contains namespace.name if some namespace in input.previous.namespaces

exempt contains namespace.name if {
	some namespace in input.request.namespaces
	namespace.adopt
}

deny contains message if {
	some namespace in input.namespaces
	not namespace.name in exempt
	not startswith(namespace.name, sprintf("%s-", [input.request.name]))
	message := sprintf("the namespace %s must begin with %s-", [namespace.name, input.request.name])
}

deny contains message if {
	some namespace in input.namespaces
	not namespace.name in exempt
	not namespace.env in envs
	message := sprintf("the env of %s must be dev, staging or prod", [namespace.name])
}
