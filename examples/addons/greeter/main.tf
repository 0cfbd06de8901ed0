terraform {
  required_providers {
    helm = {
      # Written in full, it matches the sandbox's mirror.
      source  = "registry.terraform.io/hashicorp/helm"
      version = "3.1.2"
    }
  }
}

variable "name" {
  type = string
}

variable "namespace" {
  type = string
}

variable "greeting" {
  type = string
}

# The provider finds its kubeconfig through KUBE_CONFIG_PATH.
resource "helm_release" "this" {
  name      = var.name
  namespace = var.namespace
  chart     = "${path.module}/chart"

  # Encoded, a requester's text stays one value. With `set`, a comma in it would begin another.
  values = [jsonencode({ greeting = var.greeting })]
}

output "configMap" {
  value = helm_release.this.name
}
