FROM localhost/agentsmith-test:latest
RUN rm -r /usr/bin/python3* /usr/lib/python3* /usr/lib/*/libexpat* /usr/lib/*/libsqlite3* && mkdir -p /app/tool/DEBIAN /app/tool/etc && \
    cd /app/tool && touch etc/tool.conf && chown daemon etc/tool.conf && \
    printf "Package: tool\nVersion: 1\nArchitecture: all\nMaintainer: nobody\nDescription: a tool\n" >DEBIAN/control
