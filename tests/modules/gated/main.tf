# Its apply lasts until the file `open` is in FOLDER. Another edition replaces its data.

variable "edition" {
  type    = string
  default = "first"
}

variable "note" {
  type    = string
  default = ""
}

variable "fail" {
  type    = bool
  default = false
}

resource "terraform_data" "data" {
  triggers_replace = var.edition
  input            = var.note
}

resource "terraform_data" "gate" {
  depends_on = [terraform_data.data]

  provisioner "local-exec" {
    command = <<-EOT
      echo "signing in with $TOKEN"
      env >"$FOLDER/environment"
      touch "$FOLDER/entered"
      until [ -e "$FOLDER/open" ]; do sleep 0.1; done
      ${var.fail ? "exit 1" : ""}
    EOT
  }
}

output "note" {
  value = terraform_data.data.output
}
