# A PostgreSQL database, and a role that owns it and can reach no other that this module made.

variable "server" {
  description = "The URL of a role with CREATEDB and CREATEROLE."
  type        = string
  sensitive   = true
}

variable "address" {
  description = "The server's host and port as tenants reach it. By default those in `server`."
  type        = string
  default     = null
}

variable "name" {
  description = "How the database's name begins."
  type        = string
}

variable "size" {
  description = "How many connections the role gets: small, medium or large."
  type        = string
  default     = "small"
}

locals {
  server = regex(
    "^postgres(?:ql)?://(?P<user>[^:@/]+):(?P<password>[^@/]*)@(?P<host>\\[[^]]+\\]|[^:/?]+)(?::(?P<port>[0-9]+))?/(?P<database>[^?]+)",
    nonsensitive(var.server)
  )
  port    = coalesce(local.server.port, "5432")
  sslmode = try(regex("[?&]sslmode=([a-z-]+)", nonsensitive(var.server))[0], "verify-full")
  address = coalesce(var.address, "${local.server.host}:${local.port}")
  name    = "${replace(substr(var.name, 0, 50), "-", "_")}_${random_id.suffix.hex}"
}

provider "postgresql" {
  host      = trim(local.server.host, "[]")
  port      = local.port
  database  = local.server.database
  username  = urldecode(replace(local.server.user, "+", "%2B"))
  password  = sensitive(urldecode(replace(local.server.password, "+", "%2B")))
  sslmode   = local.sslmode
  superuser = false
}

# No earlier tenant of the same name, and no run that was killed, has left a database of this name.
resource "random_id" "suffix" {
  byte_length = 4
}

resource "random_password" "owner" {
  length  = 32
  special = false
}

resource "postgresql_role" "owner" {
  name                = "t_${local.name}"
  login               = true
  password            = random_password.owner.result
  connection_limit    = { small = 20, medium = 50, large = 200 }[var.size]
  skip_reassign_owned = true
}

resource "postgresql_database" "this" {
  name  = local.name
  owner = postgresql_role.owner.name
}

resource "postgresql_grant" "public" {
  database    = postgresql_database.this.name
  role        = "public"
  object_type = "database"
  privileges  = []
}

output "uri" {
  value      = "postgres://${postgresql_role.owner.name}:${random_password.owner.result}@${local.address}/${postgresql_database.this.name}?sslmode=${local.sslmode}"
  sensitive  = true
  depends_on = [postgresql_grant.public]
}
