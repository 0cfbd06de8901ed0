# Each cost centre may hold so many cores, over all its tenants and clusters.
package budget

cores := object.get({"cc-1024": 32, "cc-2048": 8}, input.costCenter.name, 4)

# Only a request that adds to the cost centre is judged, so one that is over its budget can still shrink.
adds if input.growth.milliCpu > 0

adds if input.previous.costCenter != input.request.costCenter

deny contains message if {
	adds
	input.costCenter.granted.milliCpu > cores * 1000
	message := sprintf("the cost centre %s has a budget of %d CPU", [input.costCenter.name, cores])
}
