# Stands in for the official PostgreSQL image where no registry can be reached: Debian's server, as user 999.
# It is only unpacked, as the chart needs neither Debian's cluster scripts nor the JIT compiler.
FROM docker.io/library/python:3.11-slim-bookworm
RUN useradd --system --uid 999 --user-group postgres \
    && apt-get update -qq \
    && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends libpq5 libxml2 tzdata >/dev/null \
    && cd /tmp \
    && apt-get download -qq postgresql-15 postgresql-client-15 \
    && for package in *.deb; do dpkg --extract "$package" /; done \
    && rm -rf *.deb /var/lib/apt/lists/* /usr/lib/postgresql/15/lib/llvmjit*
ENV PATH=/usr/lib/postgresql/15/bin:$PATH
STOPSIGNAL SIGINT
