# A production namespace of more than 8 cores needs an approval whenever the tenant grows, whoever asks.
package production

approval contains message if {
	input.growth.milliCpu > 0
	some namespace in input.namespaces
	namespace.env == "prod"
	namespace.quota.milliCpu > 8000
	message := sprintf("%s is a production namespace of more than 8 CPU", [namespace.name])
}
