# From the repository's root: docker build -f deploy/Dockerfile -t tenantry .
ARG BASE=debian:bookworm-slim

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path cli --root /out \
    && cp /etc/ssl/certs/ca-certificates.crt /out/

# The builds that the tests run against.
FROM mambaorg/micromamba:2 AS tools
USER root
RUN micromamba create -qy -p /out -c conda-forge --override-channels opentofu=1.11 \
    terraform-provider-kubernetes=3.1.0 terraform-provider-postgresql=1.26.0 terraform-provider-random=3.9.0

# `tofu` needs glibc, and the worker runs it under /bin/sh.
FROM ${BASE}
COPY --from=tools /out/plugins /usr/share/tenantry/providers
COPY --from=tools /out/bin/tofu /usr/local/bin/
COPY --from=build /out/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/tenantry /usr/local/bin/
COPY LICENSE /usr/share/tenantry/
ENV TENANTRY_CONFIG=/etc/tenantry/tenantry.yaml
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/tenantry"]
