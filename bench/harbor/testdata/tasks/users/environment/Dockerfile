FROM localhost/agentsmith-test:latest
RUN useradd -m -G users worker && echo secret >/secret && chmod 600 /secret
USER nobody
WORKDIR /home/worker
