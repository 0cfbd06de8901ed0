# A tenant's objects in one cluster, as Tenantry rendered them.

variable "kubeconfig" {
  description = "Without one, the credentials of the pod that this runs in."
  type        = string
}

variable "context" {
  type = string
}

variable "objects" {
  type = map(object({
    stage     = string
    manifest  = string
    import_id = string
    contested = bool
    wait_for  = map(string)
  }))
}

provider "kubernetes" {
  config_path    = var.kubeconfig
  config_context = var.context
}

locals {
  stages = {
    for stage in ["place", "fence", "open"] :
    stage => { for key, object in var.objects : key => object if object.stage == stage }
  }
}

resource "kubernetes_manifest" "place" {
  for_each = local.stages.place
  manifest = jsondecode(each.value.manifest)

  field_manager {
    force_conflicts = each.value.contested
  }
}

resource "kubernetes_manifest" "fence" {
  for_each   = local.stages.fence
  manifest   = jsondecode(each.value.manifest)
  depends_on = [kubernetes_manifest.place]

  field_manager {
    force_conflicts = each.value.contested
  }

  # A quota is in force only once its status says so.
  dynamic "wait" {
    for_each = length(each.value.wait_for) > 0 ? [each.value.wait_for] : []
    content {
      fields = wait.value
    }
  }
}

resource "kubernetes_manifest" "open" {
  for_each   = local.stages.open
  manifest   = jsondecode(each.value.manifest)
  depends_on = [kubernetes_manifest.fence]

  field_manager {
    force_conflicts = each.value.contested
  }
}

# An import of what the state has already does nothing.

import {
  for_each = { for key, object in local.stages.place : key => object.import_id if object.import_id != null }
  to       = kubernetes_manifest.place[each.key]
  id       = each.value
}

import {
  for_each = { for key, object in local.stages.fence : key => object.import_id if object.import_id != null }
  to       = kubernetes_manifest.fence[each.key]
  id       = each.value
}

import {
  for_each = { for key, object in local.stages.open : key => object.import_id if object.import_id != null }
  to       = kubernetes_manifest.open[each.key]
  id       = each.value
}
