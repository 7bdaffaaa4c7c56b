FROM ubuntu:22.04
COPY install.sh warpstep /setup/
RUN sh /setup/install.sh && rm -r /setup /var/lib/apt/lists
COPY entrypoint /opt/warpstep/bin/entrypoint
ENTRYPOINT ["/bin/sh", "/opt/warpstep/bin/entrypoint"]
