FROM localhost/agentsmith-test:latest
COPY start.sh /
ENTRYPOINT ["sh", "/start.sh"]
